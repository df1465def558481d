"""The kinds of symbol that a text can be spelled in before the first merge."""

from enum import StrEnum


class Units(StrEnum):
    """What the symbols of an alphabet are. Projects save these values."""

    BYTES = "bytes"
    CHARACTERS = "characters"
    BYTE_FALLBACK = "characters-with-byte-fallback"  # a character outside the alphabet becomes its bytes
    SEPARATE_MARKER = "characters-with-separate-marker"  # `low` is l, o, w, </w>
    JOINED_MARKER = "characters-with-joined-marker"  # `low` is l, o, w</w>

    @property
    def marks_word_ends(self) -> bool:
        """Whether each word ends in the marker `</w>`."""
        return self in (Units.SEPARATE_MARKER, Units.JOINED_MARKER)
