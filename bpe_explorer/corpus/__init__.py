"""Reads the text that a tokenizer is trained on.

`corpus.py` describes what the user chose, and `reader.py` turns that into documents (`documents.py`).
On its way a file is listed (`listing.py`), unpacked (`unpacking.py`), decoded (`text_reader.py`) and, if
it is a table, cut into rows (`tables.py`). `counting.py` then counts the pieces of the documents, and
`browsing/` reads them from any place.
"""
