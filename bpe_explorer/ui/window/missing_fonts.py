"""Finds the scripts of the user's text that no installed font has, and that are therefore drawn as boxes."""

import sys
from typing import NamedTuple

import regex
from PySide6.QtGui import QFontMetrics

from bpe_explorer.ui.widgets import theme

_MOST_CHARACTERS = 2000  # The check follows every key, so it looks only at the start of the text.


class _Script(NamedTuple):
    name: str
    pattern: str  # It matches one character of the script.
    debian_package: str


_SCRIPTS_OF_NOTO_CORE = (
    "Devanagari",
    "Bengali",
    "Gurmukhi",
    "Gujarati",
    "Oriya",
    "Tamil",
    "Telugu",
    "Kannada",
    "Malayalam",
    "Sinhala",
    "Arabic",
    "Hebrew",
    "Thai",
    "Khmer",
    "Myanmar",
    "Ethiopic",
)
_SCRIPTS = [
    _Script("Chinese, Japanese or Korean", r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]", "fonts-noto-cjk"),
    _Script("emoji", r"\p{Emoji_Presentation}", "fonts-noto-color-emoji"),
    *[_Script(name, r"\p{" + name + "}", "fonts-noto-core") for name in _SCRIPTS_OF_NOTO_CORE],
]


def advice_on_fonts(text: str) -> str:
    """Return a message that names the scripts without a font, or "" if all of the text can be drawn."""
    missing = _scripts_without_a_font(text[:_MOST_CHARACTERS])
    if not missing:
        return ""
    names = ", ".join(script.name for script in missing)
    advice = f"No installed font has this text's {names}. Its tokens are still exact."
    if sys.platform == "linux":
        packages = dict.fromkeys(script.debian_package for script in missing)  # This drops the repeats.
        advice += f" On Debian or Ubuntu, install {' '.join(packages)}."
    return advice


def _scripts_without_a_font(text: str) -> list[_Script]:
    """Judge each script by the first of its characters in the text."""
    if text.isascii():
        return []
    fonts = QFontMetrics(theme.token_font())
    missing = []
    for script in _SCRIPTS:
        first = regex.search(script.pattern, text)
        if first and not fonts.inFontUcs4(ord(first.group())):
            missing.append(script)
    return missing
