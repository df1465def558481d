"""Rewrites a pattern of Oniguruma, Hugging Face's engine, so that `regex` finds the same matches."""

from functools import cache

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline.patterns import ALTERNATIVES, name_of
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma

_ESCAPE = r"\\[pPx]\{[^}]*\}|\\x\p{ASCII_Hex_Digit}{1,2}|\\u\w{4}|\\."
_SYNTAX = regex.compile(
    rf"{_ESCAPE}|(?P<set>\[\^?\]?(?:\[:\^?\w+:\]|\\.|(?&set)|[^\]])*+\])"
    r"|\{(?:\d+,?\d*|,\d+)\}[+?]?|\(\?(?:<[=!]|<\w+>|[\w-]+[:)]|.)|.",
    regex.DOTALL,
)
_IN_SET = regex.compile(rf"{_ESCAPE}|\[:\^?\w+:\]|&&|\[\^?|.", regex.DOTALL)
_WORD_IN_SET = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}"
_WORD = rf"[{_WORD_IN_SET}²³¹¼-¾]"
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
    r"\W": f"[^{_WORD[1:]}",
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
}
_REWRITTEN_IN_SET = {
    r"\w": _WORD_IN_SET,
    r"\W": f"[^{_WORD_IN_SET}]",
    r"\h": "0-9a-fA-F",
    r"\b": r"\x08",
    "[:alpha:]": r"\p{Alphabetic}",
    "[:alnum:]": r"\p{Alphabetic}\p{Nd}",
    "[:digit:]": r"\p{Nd}",
    "[:lower:]": r"\p{Lowercase}",
    "[:upper:]": r"\p{Uppercase}",
    "[:punct:]": r"\p{P}\p{S}",
    "[:space:]": r"\s",
}
_SHARED_ESCAPE = regex.compile(r"\\(?:[sSdDAXtnrfva1-9]|u\w{4}|[pP]\{\^?[\w ]+\}|[^a-zA-Z0-9])")
_SHARED_GROUP = regex.compile(r"\((?:\?(?:[:=!>]|<[=!]|<\w+>|-?i:))?")


def from_oniguruma(source: str) -> str:
    """A name, where it is one of the named patterns."""
    if source in _named():
        return _named()[source]
    if source.startswith("(?i)"):
        source = f"(?i:{source[4:]})"
    groups: list[list[str]] = [[]]  # the items so far of each open group
    nests_sets = False
    for part in (match[0] for match in _SYNTAX.finditer(source, timeout=2)):
        items = groups[-1]
        if part[0] == "(":
            if not _SHARED_GROUP.fullmatch(part):
                raise _refusal(part)
            groups.append([part])
        elif part == ")" and len(groups) > 1:
            groups[-2].append("".join(groups.pop()) + ")")
        elif part[0] == "{" and len(part) > 1 and items:
            # There, a + after a count repeats it, and a ? after an exact count makes it optional.
            again = part[-1] == "+" or (part[-1] == "?" and "," not in part)
            items[-1] = f"(?:{items[-1]}{part[:-1]}){part[-1]}" if again else items[-1] + part
        elif part[0] == "[" and len(part) > 1:
            members = _IN_SET.findall(part)[1:-1]
            needs_nesting = not {"[", "[^", "&&", r"\W"}.isdisjoint(members)
            items.append(f"[{'^' * part.startswith('[^')}{''.join(map(_member, members))}]")
            nests_sets |= needs_nesting
        else:
            items.append(_REWRITTEN.get(part) or _atom(part))
    pattern = "".join(item for group in groups for item in group)
    # A pattern that happens to spell one of our names must not be taken for it.
    return name_of(
        "(?V1)" * nests_sets + (f"(?:{pattern})" if pattern in ALTERNATIVES or not pattern else pattern)
    )


@cache
def _named() -> dict[str, str]:
    return {for_oniguruma(name): name for name in ALTERNATIVES}


def _member(part: str) -> str:
    if part.startswith("[:") and part not in _REWRITTEN_IN_SET:
        raise _refusal(part)
    return _REWRITTEN_IN_SET.get(part) or ("\\" + part if part in "|~" else _atom(part))


def _atom(part: str) -> str:
    if part[0] != "\\" or _SHARED_ESCAPE.fullmatch(part):
        return part
    if code := regex.fullmatch(r"\\x(?|\{0*(\p{ASCII_Hex_Digit}{1,6})\}|([0-7]?\p{ASCII_Hex_Digit}))", part):
        return rf"\U{code[1]:0>8}"
    raise _refusal(part)


def _refusal(part: str) -> UserError:
    return UserError(f"one of its patterns uses {part[:30]}, which BPE Explorer does not implement")
