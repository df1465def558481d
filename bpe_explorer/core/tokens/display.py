"""How bytes, tokens and ids are written for people, and read back from them."""

from collections.abc import Iterable, Iterator

import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.forms import Rule, token_for
from bpe_explorer.core.tokens.vocabulary import Token

SPACE, LINE_FEED, TAB = "·", "↵", "⇥"
_MARKS = {" ": SPACE, "\n": LINE_FEED, "\t": TAB, "\r": "␍"}
_NAMES = {"\xa0": "NBSP", "\xad": "SHY", "\u200b": "ZWSP", "\u200c": "ZWNJ", "\u200d": "ZWJ", "\ufeff": "BOM"}
# What cannot be seen, and the marks themselves, which must not pass for what they stand for.
_UNSEEN = regex.compile(rf"[\p{{C}}\p{{Z}}\p{{Default_Ignorable_Code_Point}}{''.join(_MARKS.values())}]")
_LEADING_MARK = regex.compile(rf"(?<=^|[{SPACE}{LINE_FEED}{TAB}⟩]|\\x\w\w)(?=\p{{M}})")
_BY_NAME = {name: character for character, name in _NAMES.items()}
_NAMED = regex.compile(rf"⟨({'|'.join(_BY_NAME)}|U\+(?:10|[0-9A-F])?[0-9A-F]{{4}})⟩")
_AS_THEY_ARE = f" \t\n{SPACE}\u3000"
_ID_SEPARATORS = str.maketrans(dict.fromkeys(",;[]()\ufeff", " "))
_ID_BATCH = regex.compile(r"(?s).{1,100000}\S*")
_NOT_AN_ID = regex.compile(r"(?<!\S)(?!-?[0-9]{1,30}(?!\S))\S+")


def visible(data: bytes, limit: int | None = None) -> str:
    """Every byte shown, on one line. Past `limit` characters it ends in an ellipsis."""
    text = utf8.to_text(data if limit is None else data[: 4 * limit + 4])
    shown = _UNSEEN.sub(lambda match: _stand_in(match[0]), text[:limit])
    return _LEADING_MARK.sub("◌", shown) + "…" * (limit is not None and len(text) > limit)


def readable(data: bytes) -> str:
    """As running text: its spaces, tabs and line ends stay, and all else that cannot be seen is shown."""
    return _UNSEEN.sub(
        lambda found: found[0] if found[0] in _AS_THEY_ARE else _stand_in(found[0]), utf8.to_text(data)
    )


def label(token: Token, limit: int | None = 40) -> str:
    return token.marked(visible(token.data, limit))


def form_label(form: bytes, limit: int | None = 40) -> str:
    return label(token_for(form), limit)


def quoted_form(form: bytes) -> str:
    return f"“{form_label(form)}”"


def quoted_rule(rule: Rule) -> str:
    return " + ".join(map(quoted_form, rule))


def from_visible(typed: str) -> bytes:
    """The bytes meant by what is typed, in which a person may use the marks they see."""
    meant = {mark: character for character, mark in _MARKS.items()}
    text = regex.sub(r"◌(?=\p{M})", "", typed).translate(str.maketrans(meant))
    data = utf8.to_bytes(_NAMED.sub(lambda match: _BY_NAME.get(match[1]) or chr(int(match[1][2:], 16)), text))
    return regex.sub(rb"\\x([0-9a-fA-F]{2})", lambda match: bytes([int(match[1], 16)]), data)


def parse_ids(text: str) -> Iterator[int]:
    """Ids with spaces or commas between, perhaps in the brackets of a printed list."""
    for batch in _ID_BATCH.finditer(text.translate(_ID_SEPARATORS)):
        if wrong := _NOT_AN_ID.search(batch[0]):
            raise UserError(
                f"{wrong[0][:30]!r} is not a token id. Ids are whole numbers, with spaces or commas between."
            )
        yield from map(int, batch[0].split())


def in_a_line(phrases: Iterable[str], longest: int) -> str:
    return "; ".join(phrase[:longest] + "…" * (len(phrase) > longest) for phrase in phrases)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def byte_size(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("KB", 1e3)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return counted(size, "byte")


def _stand_in(character: str) -> str:
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    return _MARKS.get(character) or f"⟨{_NAMES.get(character, f'U+{code:04X}')}⟩"
