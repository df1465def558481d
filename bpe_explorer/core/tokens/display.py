"""How bytes, tokens, ids and counts are written for people, and read back from what they type.

A token may hold spaces, invisible characters or half of a character. Each of these is shown by a
*stand-in*: a mark such as · for a space, a name such as ⟨ZWJ⟩, a code such as ⟨U+202E⟩, or a byte's escape.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.forms import Rule, token_for
from bpe_explorer.core.tokens.vocabulary import Token

SPACE = "·"
LINE_FEED = "↵"
TAB = "⇥"
_MARKS = {" ": SPACE, "\n": LINE_FEED, "\t": TAB, "\r": "␍"}
_NAMES = {"\xa0": "NBSP", "\xad": "SHY", "\u200b": "ZWSP", "\u200c": "ZWNJ", "\u200d": "ZWJ", "\ufeff": "BOM"}
_CHARACTER_BY_MARK = {mark: character for character, mark in _MARKS.items()}
_CHARACTER_BY_NAME = {name: character for character, name in _NAMES.items()}

# This matches what cannot be seen: control codes and stray bytes (C), spaces (Z), and what fonts ignore.
# It also matches the marks themselves, which must not pass for what they stand for.
_NEEDS_STAND_IN = regex.compile(
    rf"[\p{{C}}\p{{Z}}\p{{Default_Ignorable_Code_Point}}{''.join(_MARKS.values())}]"
)
_KEPT_IN_RUNNING_TEXT = f" \t\n{SPACE}\u3000"

# An accent (M) at the start, or after a stand-in, has no letter to sit on. It is given a dotted circle.
_BEFORE_LONE_ACCENT = regex.compile(rf"(?<=^|[{SPACE}{LINE_FEED}{TAB}⟩]|\\x\w\w)(?=\p{{M}})")
_DOTTED_CIRCLE = "◌"

# This matches a stand-in such as ⟨ZWJ⟩, or one from ⟨U+0000⟩ to ⟨U+10FFFF⟩.
_NAME_OR_CODE = regex.compile(
    rf"⟨(?:(?P<name>{'|'.join(_CHARACTER_BY_NAME)})|U\+(?P<code>(?:10|[0-9A-F])?[0-9A-F]{{4}}))⟩"
)

_SEPARATORS_TO_SPACES = str.maketrans(dict.fromkeys(",;[]()\ufeff", " "))
# A long list of ids is read in batches, each of 100,000 characters and the rest of its last word.
_ID_BATCH = regex.compile(r"(?s).{1,100000}\S*")
# This matches a whole word, unless it is a number of up to 30 digits.
_NOT_AN_ID = regex.compile(r"(?<!\S)(?!-?[0-9]{1,30}(?!\S))\S+")


def visible(data: bytes, limit: int | None = None) -> str:
    r"""Return the bytes as one line in which each can be seen. Past `limit` characters it ends in "…".

    >>> print(visible(b" the\n\xf0"))
    ·the↵\xf0
    >>> visible(b"walking", limit=4)
    'walk…'
    """
    if limit is not None:
        # The data may be huge. One character more than the limit is enough to tell that it goes on.
        data = data[: utf8.LONGEST_CHARACTER * (limit + 1)]
    text = utf8.to_text(data)
    shown = _NEEDS_STAND_IN.sub(lambda match: _stand_in(match.group()), text[:limit])
    shown = _BEFORE_LONE_ACCENT.sub(_DOTTED_CIRCLE, shown)
    if limit is not None and len(text) > limit:
        shown += "…"
    return shown


def readable(data: bytes) -> str:
    r"""Return the bytes as running text: spaces, tabs and line feeds stay, but all else can be seen.

    >>> readable("to be\u200b".encode())
    'to be⟨ZWSP⟩'
    """

    def shown(match: regex.Match[str]) -> str:
        character = match.group()
        return character if character in _KEPT_IN_RUNNING_TEXT else _stand_in(character)

    return _NEEDS_STAND_IN.sub(shown, utf8.to_text(data))


def _stand_in(character: str) -> str:
    code = ord(character)
    if utf8.FIRST_STRAY_CODE <= code <= utf8.LAST_STRAY_CODE:
        return f"\\x{code - utf8.STRAY_BYTE_BASE:02x}"
    if character in _MARKS:
        return _MARKS[character]
    if character in _NAMES:
        return f"⟨{_NAMES[character]}⟩"
    return f"⟨U+{code:04X}⟩"


def label(token: Token, limit: int | None = 40) -> str:
    """Return the token as `visible` shows it, with its markers, such as the </w> that ends a word."""
    return token.marked(visible(token.data, limit))


def form_label(form: bytes) -> str:
    """Return the label of a token that is given by its form: its bytes and markers, with no id."""
    return label(token_for(form))


def quoted_form(form: bytes) -> str:
    return f"“{form_label(form)}”"


def quoted_rule(rule: Rule) -> str:
    """Return the two tokens that a merge joins, for use in a sentence.

    >>> quoted_rule(Rule(b" t", b"he"))
    '“·t” + “he”'
    """
    return f"{quoted_form(rule.left)} + {quoted_form(rule.right)}"


def from_visible(typed: str) -> bytes:
    r"""Return the bytes that a person means by this text, in which they may use the stand-ins they see.

    >>> from_visible(r"·the⟨U+0021⟩\xf0")
    b' the!\xf0'
    """
    text = regex.sub(rf"{_DOTTED_CIRCLE}(?=\p{{M}})", "", typed)
    text = text.translate(str.maketrans(_CHARACTER_BY_MARK))
    text = _NAME_OR_CODE.sub(_character_meant, text)
    return regex.sub(rb"\\x(?P<hex>[0-9a-fA-F]{2})", _byte_meant, utf8.to_bytes(text))


def _character_meant(match: regex.Match[str]) -> str:
    if match["name"]:
        return _CHARACTER_BY_NAME[match["name"]]
    return chr(int(match["code"], 16))


def _byte_meant(match: regex.Match[bytes]) -> bytes:
    return bytes([int(match["hex"], 16)])


def parse_ids(text: str) -> Iterator[int]:
    """Yield the ids in a text. They have spaces or commas between them, and may be in brackets.

    >>> list(parse_ids("[1, 22] 333"))
    [1, 22, 333]
    """
    for match in _ID_BATCH.finditer(text.translate(_SEPARATORS_TO_SPACES)):
        batch = match.group()
        if wrong := _NOT_AN_ID.search(batch):
            word = wrong.group()
            raise UserError(
                f"{word[:30]!r} is not a token id. Ids are whole numbers, with spaces or commas between."
            )
        yield from map(int, batch.split())


def in_a_line(phrases: Iterable[str], longest: int) -> str:
    """Join the phrases with semicolons, and cut each short after `longest` characters.

    >>> in_a_line(["lower case", "cut"], longest=5)
    'lower…; cut'
    """
    return "; ".join(cut_short(phrase, longest) for phrase in phrases)


def cut_short(text: str, longest: int) -> str:
    """Return the text, or its first `longest` characters and an ellipsis if it has more."""
    if len(text) > longest:
        return text[:longest] + "…"
    return text


def listed(items: Iterable[object], most: int = 20) -> str:
    """Return one or more items as a sentence has them. Those after the first `most` are only counted.

    >>> listed("abc"), listed("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    names = [str(item) for item in items]
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"


def counted(number: int, noun: str) -> str:
    """Return the number with its noun, whose plural must be made with an s.

    >>> counted(1, "merge"), counted(2000, "merge")
    ('1 merge', '2,000 merges')
    """
    if number == 1:
        return f"{number:,} {noun}"
    return f"{number:,} {noun}s"


def times(count: int) -> str:
    """Return how often something happens: "once", "twice", "3 times" and so on."""
    if count == 1:
        return "once"
    if count == 2:
        return "twice"
    return f"{count:,} times"


def byte_size(size: int) -> str:
    """Return a number of bytes in the largest unit that fits.

    >>> byte_size(999), byte_size(2_500_000)
    ('999 bytes', '2.5 MB')
    """
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("KB", 1e3)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return counted(size, "byte")


def with_repeats_numbered(names: list[str]) -> list[str]:
    """Number the names that repeat: ["a", "b", "a"] becomes ["a", "b", "a (2)"]."""
    times_seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        times_seen[name] += 1
        if times_seen[name] == 1:
            distinct.append(name)
        else:
            distinct.append(f"{name} ({times_seen[name]})")
    return distinct
