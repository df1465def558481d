"""Figures in the window: picking their parts with the mouse and the keys, and copying and saving them.

A panel offers a figure (`offer.py`), a menu asks for it (`actions.py`), and `exporter.py` does the rest.
"""
