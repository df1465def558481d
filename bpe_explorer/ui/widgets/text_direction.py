"""Keeps a word in a right-to-left script, such as Arabic, from reordering the text that stands around it."""

import regex

# These two marks are invisible. Each counts as a letter that is written in its direction.
LEFT_TO_RIGHT = "\u200e"
_RIGHT_TO_LEFT = "\u200f"
_WHOLLY_RIGHT_TO_LEFT = regex.compile(
    r"(?=.*[\p{Bidi_Class=R}\p{Bidi_Class=AL}])"  # The text has a right-to-left letter,
    r"\P{Bidi_Class=L}+"  # and no left-to-right letter.
)


def is_right_to_left(text: str) -> bool:
    """Return whether the text has letters, and all of them are written from right to left."""
    return not text.isascii() and bool(_WHOLLY_RIGHT_TO_LEFT.fullmatch(text))


def isolated(text: str) -> str:
    """Put direction marks around the text, so that it cannot reorder what stands around it."""
    if is_right_to_left(text):
        # These inner marks keep a leading space on the right, where such a word begins.
        text = f"{_RIGHT_TO_LEFT}{text}{_RIGHT_TO_LEFT}"
    return f"{LEFT_TO_RIGHT}{text}{LEFT_TO_RIGHT}"
