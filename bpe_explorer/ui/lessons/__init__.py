"""The guided tours. Each runs in a real window, with a column of text at its side. Start with `window.py`."""
