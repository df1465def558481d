"""Rewrites a pattern for Oniguruma, Hugging Face's engine, in syntax that means the same to both engines.

It reads `{1,3}+` as a repeat, `^` and `$` as the edges of a line, and `\\w` more widely.
"""

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline.patterns import SYNTAX, source_of

_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200c\u200d"
_END = r"(?![\s\S])"
_REWRITTEN = {
    "^": r"\A",
    "$": rf"(?=\n?{_END})",
    r"\Z": _END,
    r"\z": _END,
    r"\w": f"[{_WORD}]",
    r"\W": f"[^{_WORD}]",
    r"\b": f"(?:(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}]))",
    r"\B": f"(?:(?<=[{_WORD}])(?=[{_WORD}])|(?<![{_WORD}])(?![{_WORD}]))",
}
_SHARED_ESCAPE = regex.compile(r"\\(?:[sSdDAtnrfv]|u\w{4}|[pP]\{(?!I[sn][A-Z_])[A-Za-z_]+\}|[^a-zA-Z0-9])")
_SHARED_GROUPS = ("(", "(?:", "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?i:")
_IN_SET = regex.compile(
    r"\\[pPN]\{[^}]*\}|\\x\w{2}|\\u\w{4}|\\U\w{8}|\\[pP]\w|\\.|\[:\^?\w+:\]|.", regex.DOTALL
)


def for_oniguruma(pattern: str) -> str:
    source = source_of(pattern)
    if source.startswith("(?i)"):
        source = f"(?i:{source[4:]})"
    groups: list[list[str]] = [[]]  # the items so far of each open group
    for part in SYNTAX.findall(source):
        items = groups[-1]
        if part[0] == "(":
            groups.append([_group_opening(part)])
        elif part == ")":
            groups[-2].append("".join(groups.pop()) + ")")
        elif part[0] == "{":
            items[-1] = _counted_repeat(items[-1], part)
        elif part[0] == "[":
            items.append(_character_set(part))
        else:
            items.append(_REWRITTEN.get(part) or _atom(part))
    return "".join(groups[0])


def _group_opening(part: str) -> str:
    if part in _SHARED_GROUPS:
        return part
    if regex.fullmatch(r"\(\?P?<\w+>", part):
        return "(?:"
    raise _refusal(part)


def _counted_repeat(item: str, part: str) -> str:
    if part == "{" or (item.startswith("(") and not item.endswith(")")):
        raise _refusal(part)
    if part.endswith("+"):
        return f"(?>{item}{part[:-1]})"
    return item + (part if "," in part else part.removesuffix("?"))


def _character_set(part: str) -> str:
    negated = part.startswith("[^")
    members = []
    for member in _IN_SET.findall(part[1 + negated : -1]):
        if member.startswith("[:") or member == r"\A":
            raise _refusal(member)
        spelled = {r"\w": _WORD, "[": r"\[", "]": r"\]", "&": r"\&"}.get(member)
        members.append(spelled or _atom(member))
    return f"[{'^' * negated}{''.join(members)}]"


def _atom(part: str) -> str:
    if part[0] != "\\" or _SHARED_ESCAPE.fullmatch(part):
        return part
    if regex.fullmatch(r"\\x[0-9a-fA-F]{2}", part):
        return rf"\u00{part[2:]}"  # there, \xNN is a byte
    if regex.fullmatch(r"\\U[0-9a-fA-F]{8}", part):
        return regex.escape(chr(int(part[2:], 16)))
    if regex.fullmatch(r"\\[pP]\w", part):
        return f"{part[:2]}{{{part[2]}}}"
    raise _refusal(part)


def _refusal(part: str) -> UserError:
    return UserError(f"Hugging Face's regular expressions do not read {part} as ours do")
