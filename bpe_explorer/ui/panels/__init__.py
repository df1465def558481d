"""The panels around the editor: the corpus, the steps, the merges, the vocabulary and the forks.

`window/panels.py` makes each of them, and says where it goes.
"""
