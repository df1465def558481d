"""This package sets tokenizers, and other ways to cut a text, side by side.

Each way to cut is a row (rows.py). Each question, such as "what does this text cost?", turns some rows
into a table called a sheet (sheet.py), which the window and the `compare` command both show.
"""
