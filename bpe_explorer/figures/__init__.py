"""This package draws pictures for slides and notebooks, as SVG and without Qt.

A layout (the files *_layout.py) only says where things stand. Most are told how to measure text, so that
the window and the SVG can share them. A figure (figure.py) draws a layout on a canvas (canvas.py).
"""
