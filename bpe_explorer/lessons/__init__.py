"""This package holds the guided tours, without their window.

lesson.py reads a lesson's file, preparing.py trains its tokenizers and fills in its pages, and facts.py
has the numbers and splits that a page can quote.
"""
