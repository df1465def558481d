# The classes of character_classes.py again, as constants for the C compiler. The values must be the same.

cdef enum:
    UPPER = 1
    LOWER = 2
    CASELESS = 4
    MARK = 8
    NUMBER = 16
    BLANK = 32
    NEWLINE = 64
    OTHER = 128

    LETTER = UPPER | LOWER | CASELESS
    WHITESPACE = BLANK | NEWLINE
    SYMBOL = MARK | OTHER

    ASCII_LETTER = 1
    OTHER_LETTER_OR_MARK = 2
    CHINESE_OR_KANA = 4
    PUNCTUATION = 8
    LETTER_OR_MARK = ASCII_LETTER | OTHER_LETTER_OR_MARK
