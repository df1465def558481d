"""This file reads a list of merges that a program printed as one value, in Python or in JSON.

The text is parsed into a syntax tree, and never run. JSON is read in the same way, as its lists, objects and
strings are Python's too, and the tree knows the line of each.
"""

import ast
import warnings
from contextlib import AbstractContextManager
from typing import NamedTuple

from bpe_explorer.analysis.merge_lists.written import (
    WrittenList,
    WrittenMerge,
    WrittenToken,
    error_on,
    quoted,
)

_SEQUENCES = (ast.List, ast.Tuple)
_ADVICE = "Each merge is two tokens, as in ('t', 'h')."


class _Item(NamedTuple):
    """One entry of the list, and what stands beside it: a dict's value, or a count."""

    pair: ast.expr
    beside: ast.expr | None


def read_printed(text: str) -> WrittenList:
    """Read a list or a dict of pairs, such as `[(b't', b'h')]` or `{('t', 'h'): 0}`."""
    # Python refuses a first line that is indented. The blank lines before it stay, for the line numbers.
    body = text.lstrip()
    text = "\n" * text.count("\n", 0, len(text) - len(body)) + body
    notes: list[str] = []
    whole = _merges_inside(_parse(text), notes)
    items = _items_of(whole)
    merges = [_merge_of(item, text) for item in items]

    numbers = [merge.new_id for merge in merges if merge.new_id is not None]
    if len(numbers) == len(merges) and _are_ranks(numbers):
        if numbers != sorted(numbers):
            merges.sort(key=lambda merge: merge.new_id or 0)
            notes.append("The merges were put in the order of the numbers beside them.")
    elif any(item.beside for item in items):
        notes.append("Only the pairs were checked, and not the values beside them.")
    return WrittenList(merges, notes)


def token_in(literal: str, line: int) -> WrittenToken:
    """Return the value of one string, bytes or whole number, such as `b' t'`."""
    try:
        with _without_warnings():
            token = _token_of(ast.parse(literal, mode="eval").body)
    except (SyntaxError, ValueError):
        token = None
    if token is None:
        raise error_on(line, f"{quoted(literal)} cannot be read as a token. {_ADVICE}")
    return token


def _without_warnings() -> AbstractContextManager[object]:
    """Keep Python's parser from warning of escapes that it does not know."""
    return warnings.catch_warnings(action="ignore")


def _parse(text: str) -> ast.expr:
    """Return the one value that the text holds. It may be given a name, as in `merges = […]`."""
    try:
        with _without_warnings():
            statements = ast.parse(text).body
    except SyntaxError as error:
        problem = f"the list is not valid Python or JSON ({error.msg}). Copy it again, from [ to ]."
        raise error_on(error.lineno or 1, problem) from None
    except (ValueError, RecursionError, MemoryError):
        raise error_on(1, f"the list is not valid Python or JSON. {_ADVICE}") from None
    first = statements[0]
    if len(statements) > 1:
        raise error_on(statements[1].lineno, "the list has ended, but more follows. Give the list alone.")
    if isinstance(first, ast.Expr | ast.Assign | ast.AnnAssign) and first.value:
        return first.value
    raise error_on(first.lineno, f"this is not a list of merges. {_ADVICE}")


def _merges_inside(node: ast.expr, notes: list[str]) -> ast.expr:
    """Unwrap `OrderedDict(…)`, and an object such as a tokenizer.json that has the merges as one field."""
    if isinstance(node, ast.Call) and len(node.args) == 1:
        return node.args[0]
    fields = _fields_of(node)
    if "model" in fields:
        fields = _fields_of(fields["model"])
    if isinstance(fields.get("merges"), (*_SEQUENCES, ast.Dict)):
        notes.append("Only the field “merges” was read.")
        return fields["merges"]
    return node


def _fields_of(node: ast.expr) -> dict[object, ast.expr]:
    """Return a dict's values by their keys. Anything else has none."""
    fields: dict[object, ast.expr] = {}
    if isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            if isinstance(key, ast.Constant):
                fields[key.value] = value
    return fields


def _items_of(whole: ast.expr) -> list[_Item]:
    if isinstance(whole, ast.Dict):
        return [_Item(key or value, value) for key, value in zip(whole.keys, whole.values, strict=True)]
    if isinstance(whole, ast.Set):
        raise error_on(whole.lineno, "this is a set, which has no order. Print the merges as a list.")
    if not isinstance(whole, _SEQUENCES):
        raise error_on(whole.lineno, f"this is not a list of merges. {_ADVICE}")
    items = []
    for entry in whole.elts:
        # An entry may be a pair together with its count, as in (('t', 'h'), 28).
        if isinstance(entry, _SEQUENCES) and len(entry.elts) == 2 and isinstance(entry.elts[0], _SEQUENCES):
            items.append(_Item(entry.elts[0], entry.elts[1]))
        else:
            items.append(_Item(entry, None))
    return items


def _merge_of(item: _Item, text: str) -> WrittenMerge:
    tokens = _tokens_of(item.pair)
    left, right = tokens if len(tokens) == 2 else (None, None)
    if left is None or right is None:
        raise error_on(item.pair.lineno, f"{quoted(_text_of(item.pair, text))} is not a merge. {_ADVICE}")
    beside = _token_of(item.beside)
    return WrittenMerge(left, right, item.pair.lineno, new_id=beside if isinstance(beside, int) else None)


def _text_of(node: ast.expr, text: str) -> str:
    """Return the node as it is written, or its first line. `ast.get_source_segment` is slow on long lines."""
    line = text.split("\n")[node.lineno - 1].encode(errors="replace")
    end = node.end_col_offset if node.end_lineno == node.lineno else None
    return line[node.col_offset : end].decode(errors="replace")


def _tokens_of(pair: ast.expr) -> list[WrittenToken | None]:
    """Return the tokens of ('t', 'h'), of "t h", or of {"left": "t", "right": "h"}."""
    if isinstance(pair, _SEQUENCES):
        return [_token_of(part) for part in pair.elts]
    if isinstance(pair, ast.Dict):
        fields = _fields_of(pair)
        return [_token_of(fields.get("left")), _token_of(fields.get("right"))]
    both = _token_of(pair)
    if isinstance(both, str):
        return [part or None for part in both.split(" ")]
    return []


def _token_of(node: ast.expr | None) -> WrittenToken | None:
    """Return a token as it is written, or None if this is no token."""
    if isinstance(node, ast.Dict):  # This is how the `merges` command prints a token.
        return _token_of(_fields_of(node).get("text"))
    if not isinstance(node, ast.Constant):
        return None
    value = node.value
    if isinstance(value, str) and value:
        # JSON writes an emoji as two escapes, which Python reads as two halves of a character.
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, bytes) and value:
        return value
    if isinstance(value, int) and not isinstance(value, bool) and value.bit_length() < 64:
        return value
    return None


def _are_ranks(numbers: list[int]) -> bool:
    """Return whether the numbers beside the pairs give their order. Counts such as 3, 2, 1 do not."""
    if not numbers:
        return False
    lowest = min(numbers)
    are_consecutive = sorted(numbers) == list(range(lowest, lowest + len(numbers)))
    may_be_counts = lowest != 0 and numbers == sorted(numbers, reverse=True)
    return are_consecutive and not may_be_counts
