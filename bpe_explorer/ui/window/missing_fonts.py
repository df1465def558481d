"""Says so when no installed font has a script of the user's text, which is then drawn as boxes."""

import sys
from collections.abc import Iterator

import regex
from PySide6.QtGui import QFontMetrics

from bpe_explorer.ui.widgets import theme

_LOOKED_AT = 2000  # characters
_INDIC = "Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala"
# Each pattern's name for a person, and Debian's package.
_SCRIPTS = {
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]": ("Chinese, Japanese or Korean", "fonts-noto-cjk"),
    r"\p{Emoji_Presentation}": ("emoji", "fonts-noto-color-emoji"),
    **{
        rf"\p{{{name}}}": (name, "fonts-noto-core")
        for name in (*_INDIC.split(), "Arabic", "Hebrew", "Thai", "Khmer", "Myanmar", "Ethiopic")
    },
}


def advice_on_fonts(text: str) -> str:
    """Empty if all is well."""
    if not (missing := dict(_missing_in(text[:_LOOKED_AT]))):
        return ""
    how = f" On Debian or Ubuntu, install {' '.join(dict.fromkeys(missing.values()))}." * (
        sys.platform == "linux"
    )
    return f"No installed font has this text's {', '.join(missing)}. Its tokens are still exact.{how}"


def _missing_in(text: str) -> Iterator[tuple[str, str]]:
    for pattern, about in () if text.isascii() else _SCRIPTS.items():
        if (found := regex.search(pattern, text)) and not QFontMetrics(theme.token_font()).inFontUcs4(
            ord(found[0])
        ):
            yield about
