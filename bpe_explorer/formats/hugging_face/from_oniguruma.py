"""Rewrites a regular expression from a tokenizer.json, so that our engine finds the same matches.

Hugging Face's engine is Oniguruma, and ours is the package `regex`. The pattern is cut into parts. Each part
is kept if it means the same to both, rewritten if it does not, and refused if we cannot tell.
"""

from functools import cache

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline.patterns import ALTERNATIVES, name_of
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma

_ESCAPE = r"\\[pPx]\{[^}]*\}|\\x\p{ASCII_Hex_Digit}{1,2}|\\u\w{4}|\\."  # \p{L}, \x41, \u0041 or \n
_SET = r"(?P<set>\[\^?\]?(?:\[:\^?\w+:\]|\\.|(?&set)|[^\]])*+\])"  # [a-z], with any sets inside it
_COUNT = r"\{(?:\d+,?\d*|,\d+)\}[+?]?"  # {1,3}
_GROUP_OPENING = r"\(\?(?:<[=!]|<\w+>|[\w-]+[:)]|.)"  # (?: or (?<=
_PART = regex.compile(f"{_ESCAPE}|{_SET}|{_COUNT}|{_GROUP_OPENING}|.", regex.DOTALL)
_PART_OF_SET = regex.compile(rf"{_ESCAPE}|\[:\^?\w+:\]|&&|\[\^?|.", regex.DOTALL)
_SECONDS_TO_CUT = 2

# What \w means to Oniguruma. Outside a set it takes a few more characters.
_WORD_IN_SET = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}"
_WORD = f"[{_WORD_IN_SET}²³¹¼-¾]"
_NOT_WORD = f"[^{_WORD_IN_SET}²³¹¼-¾]"

_REWRITTEN = {
    "^": r"(?:\A|(?<=\n)(?!\Z))",
    "$": r"(?=\n|\Z)",
    "{": r"\{",
    r"\z": r"\Z",
    r"\Z": r"(?=\n?\Z)",
    r"\h": "[0-9a-fA-F]",
    r"\H": "[^0-9a-fA-F]",
    r"\R": r"(?>\r\n|[\n-\r\x85\u2028\u2029])",
    r"\w": _WORD,
    r"\W": _NOT_WORD,
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
}
_REWRITTEN_IN_SET = {
    r"\w": _WORD_IN_SET,
    r"\W": f"[^{_WORD_IN_SET}]",
    r"\h": "0-9a-fA-F",
    r"\b": r"\x08",
    "|": r"\|",  # doubled, this and the next would be operators to `regex`
    "~": r"\~",
    "[:alpha:]": r"\p{Alphabetic}",
    "[:alnum:]": r"\p{Alphabetic}\p{Nd}",
    "[:digit:]": r"\p{Nd}",
    "[:lower:]": r"\p{Lowercase}",
    "[:upper:]": r"\p{Uppercase}",
    "[:punct:]": r"\p{P}\p{S}",
    "[:space:]": r"\s",
}
# With any of these in a set, `regex` needs the flag (?V1), which lets it read sets inside sets.
_NESTING_PARTS = {"[", "[^", "&&", r"\W"}

# These mean the same to both engines.
_SHARED_ESCAPE = regex.compile(r"\\(?:[sSdDAXtnrfva1-9]|u\w{4}|[pP]\{\^?[\w ]+\}|[^a-zA-Z0-9])")
_SHARED_GROUP_OPENING = regex.compile(r"\((?:\?(?:[:=!>]|<[=!]|<\w+>|-?i:))?")
# A character by its code, as \x{1F98A} or \x41. From \x80 on, the short form is a byte to Oniguruma.
_CODE_ESCAPE = regex.compile(
    r"\\x(?:\{0*(?P<code>\p{ASCII_Hex_Digit}{1,6})\}|(?P<code>[0-7]?\p{ASCII_Hex_Digit}))"
)


def from_oniguruma(source: str) -> str:
    """Return the pattern for our engine, or a name such as "gpt2" if it is one of our named patterns."""
    if source in _names_by_source():
        return _names_by_source()[source]
    pattern = _rewritten(source)
    if not pattern or pattern in ALTERNATIVES:
        # A pattern that happens to spell one of our names must not be taken for that name.
        pattern = f"(?:{pattern})"
    return name_of(pattern)


@cache
def _names_by_source() -> dict[str, str]:
    return {for_oniguruma(name): name for name in ALTERNATIVES}


def _rewritten(source: str) -> str:
    if source.startswith("(?i)"):
        source = f"(?i:{source.removeprefix('(?i)')})"
    # For the whole pattern and each group that is open, its items so far. A count repeats the last item.
    open_groups: list[list[str]] = [[]]
    flags = ""
    for match in _PART.finditer(source, timeout=_SECONDS_TO_CUT):
        part = match[0]
        items = open_groups[-1]
        if part.startswith("("):
            if not _SHARED_GROUP_OPENING.fullmatch(part):
                raise _refusal(part)
            open_groups.append([part])
        elif part == ")" and len(open_groups) > 1:
            group = "".join(open_groups.pop()) + ")"
            open_groups[-1].append(group)
        elif part.startswith("{") and part != "{" and items:
            items[-1] = _repeated(items[-1], count=part)
        elif part.startswith("[") and part != "[":
            members = _PART_OF_SET.findall(part)[1:-1]  # without the brackets
            items.append(_character_set(members, is_negated=part.startswith("[^")))
            if _NESTING_PARTS.intersection(members):
                flags = "(?V1)"
        else:
            items.append(_REWRITTEN.get(part) or _character_or_escape(part))
    # A group that was never closed is passed on, for `regex` to refuse.
    return flags + "".join("".join(items) for items in open_groups)


def _repeated(item: str, count: str) -> str:
    """Put a count such as {1,3} after an item.

    To Oniguruma, a + after a count repeats the whole again, and a ? after an exact count makes it optional.
    """
    is_exact = "," not in count
    if count.endswith("+") or (count.endswith("?") and is_exact):
        return f"(?:{item}{count[:-1]}){count[-1]}"
    return item + count


def _character_set(members: list[str], is_negated: bool) -> str:
    rewritten = []
    for member in members:
        if member in _REWRITTEN_IN_SET:
            rewritten.append(_REWRITTEN_IN_SET[member])
        elif member.startswith("[:"):
            raise _refusal(member)
        else:
            rewritten.append(_character_or_escape(member))
    opening = "[^" if is_negated else "["
    return opening + "".join(rewritten) + "]"


def _character_or_escape(part: str) -> str:
    if not part.startswith("\\") or _SHARED_ESCAPE.fullmatch(part):
        return part
    if escape := _CODE_ESCAPE.fullmatch(part):
        return r"\U" + escape["code"].zfill(8)
    raise _refusal(part)


def _refusal(part: str) -> UserError:
    return UserError(f"one of its patterns uses {part[:30]}, which BPE Explorer does not implement")
