r"""Rewrites one of our regular expressions for a tokenizer.json, in syntax that both engines read alike.

Hugging Face's engine is Oniguruma. Unlike ours, it reads `{1,3}+` as a repeat of a repeat, `^` and `$` as the
edges of a line, and `\w` more widely. The pattern is cut into parts. Each part is kept if it means the same
to both, rewritten if it does not, and refused if we cannot tell.
"""

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline.patterns import SYNTAX, source_of

_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200c\u200d"  # what \w means to our engine
_END_OF_TEXT = r"(?![\s\S])"
_REWRITTEN = {
    "^": r"\A",
    "$": rf"(?=\n?{_END_OF_TEXT})",
    r"\Z": _END_OF_TEXT,
    r"\z": _END_OF_TEXT,
    r"\w": f"[{_WORD}]",
    r"\W": f"[^{_WORD}]",
    r"\b": f"(?:(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}]))",
    r"\B": f"(?:(?<=[{_WORD}])(?=[{_WORD}])|(?<![{_WORD}])(?![{_WORD}]))",
}
_REWRITTEN_IN_SET = {r"\w": _WORD, "[": r"\[", "]": r"\]", "&": r"\&"}

# These mean the same to both engines.
_SHARED_ESCAPE = regex.compile(r"\\(?:[sSdDAtnrfv]|u\w{4}|[pP]\{(?!I[sn][A-Z_])[A-Za-z_]+\}|[^a-zA-Z0-9])")
_SHARED_GROUP_OPENINGS = ("(", "(?:", "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?i:")

# An escape of any length, a class such as [:alpha:], or one character.
_PART_OF_SET = regex.compile(
    r"\\[pPN]\{[^}]*\}|\\x\w{2}|\\u\w{4}|\\U\w{8}|\\[pP]\w|\\.|\[:\^?\w+:\]|.", regex.DOTALL
)


def for_oniguruma(pattern: str) -> str:
    """Return the source for Oniguruma. `pattern` is a valid regular expression, or a name such as "gpt2"."""
    source = source_of(pattern)
    if source.startswith("(?i)"):
        source = f"(?i:{source.removeprefix('(?i)')})"
    # For the whole pattern and each group that is open, its items so far. A count repeats the last item.
    open_groups: list[list[str]] = [[]]
    for part in SYNTAX.findall(source):
        items = open_groups[-1]
        if part.startswith("("):
            open_groups.append([_group_opening(part)])
        elif part == ")":
            group = "".join(open_groups.pop()) + ")"
            open_groups[-1].append(group)
        elif part.startswith("{"):
            items[-1] = _repeated(items[-1], count=part)
        elif part.startswith("["):
            items.append(_character_set(part))
        else:
            items.append(_REWRITTEN.get(part) or _character_or_escape(part))
    return "".join(open_groups[0])


def _group_opening(part: str) -> str:
    if part in _SHARED_GROUP_OPENINGS:
        return part
    if regex.fullmatch(r"\(\?P?<\w+>", part):  # a named group, whose name nothing needs
        return "(?:"
    raise _refusal(part)


def _repeated(item: str, count: str) -> str:
    """Put a count such as {1,3} after an item."""
    is_group_opening = item.startswith("(") and not item.endswith(")")
    if count == "{" or is_group_opening:
        raise _refusal(count)
    if count.endswith("+"):
        # A count that never gives anything back is the same as an atomic group.
        return f"(?>{item}{count.removesuffix('+')})"
    if "," not in count:
        # After an exact count, a ? changes nothing for us. Oniguruma would make the item optional.
        return item + count.removesuffix("?")
    return item + count


def _character_set(part: str) -> str:
    opening = "[^" if part.startswith("[^") else "["
    members = []
    for member in _PART_OF_SET.findall(part[len(opening) : -1]):
        if member.startswith("[:") or member == r"\A":
            raise _refusal(member)
        members.append(_REWRITTEN_IN_SET.get(member) or _character_or_escape(member))
    return opening + "".join(members) + "]"


def _character_or_escape(part: str) -> str:
    if not part.startswith("\\") or _SHARED_ESCAPE.fullmatch(part):
        return part
    if escape := regex.fullmatch(r"\\x(?P<code>[0-9a-fA-F]{2})", part):
        return r"\u00" + str(escape["code"])  # to Oniguruma, \xE9 is a byte and not a character
    if escape := regex.fullmatch(r"\\U(?P<code>[0-9a-fA-F]{8})", part):
        return regex.escape(chr(int(escape["code"], 16)))
    if escape := regex.fullmatch(r"(?P<start>\\[pP])(?P<category>\w)", part):
        return f"{escape['start']}{{{escape['category']}}}"  # \pL needs its braces: \p{L}
    raise _refusal(part)


def _refusal(part: str) -> UserError:
    return UserError(f"Hugging Face's regular expressions do not read {part} as ours do")
