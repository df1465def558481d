"""Reads a corpus from any place, forward or backward, without holding more than a little of it.

`stretches.py` has the units of text, and `browser.py` is the way in. A file that allows it is read by
seeking (`seekable_file.py`). Any other is read from its start, as training reads it (`streamed_file.py`).
"""
