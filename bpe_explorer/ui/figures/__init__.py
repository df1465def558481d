"""Figures in the window: picking their parts, and copying and saving them."""
