"""This package holds what a class works through, without any window: lessons, and worksheets to print.

reading.py turns a file into the `Lesson` of lesson.py, preparing.py trains its tokenizers and fills in its
pages, and facts.py has the numbers and splits that a page can quote. Anyone may have written the file. So
toml_table.py checks every value and knows its line, and folder.py decides which other files may be read.
"""
