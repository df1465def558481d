"""This file reads ids as people have them: a list, a printed tensor, a tokenizer's output or a log line."""

from dataclasses import dataclass

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import parse_ids, visible

MASKED = -100  # In the labels of a training example, this stands where no loss is computed.

# A key of a printed dictionary or of a JSON object.
_KEY = regex.compile(r"""["'](\w{1,40})["']\s*:""")
# The first of these that is there is read.
_KEYS_OF_IDS = ("input_ids", "prompt_token_ids", "token_ids", "output_ids", "ids", "labels")
# A name in a log line, up to the start of its list, as in `input_ids=tensor([`. TensorFlow prints `numpy=`.
_NAME_OF_LIST = regex.compile(r"""\b(?!numpy=)([A-Za-z_]\w{0,39})["']? *[=:]\s*(?:[\w.]{1,20}\()?(?=\[)""")
_NAME_AT_START = regex.compile(r"^\s*[A-Za-z_][\w .]{0,39}[=:]")  # It may stand before ids without brackets.
_BRACKET = regex.compile(r"[\[\]]")
_MOST_KEYS_NAMED = 5
# What PyTorch, numpy, TensorFlow and JAX print around the numbers.
_WRAPPING = regex.compile(
    r"""
    \b(?:shape|size)=\([0-9, ]*\)
    | \b(?:dtype|device)=[\w.:'"]+
    | \bnumpy=
    | <tf\.Tensor:
    | \b(?:(?:torch|tf|np|mx)\.)?(?:[Tt]ensor|[Aa]rray|u?int[0-9]+)(?=\()
    | (?<=\))>
    """,
    regex.VERBOSE,
)
# In a list of tensors, their round brackets stand between the rows too.
_BETWEEN_ROWS = regex.compile(r"(?<=\])[\s,()]*(?=\[)")


@dataclass(frozen=True)
class WrittenIds:
    """The numbers that were read. A batch has several rows, and anything else has one."""

    rows: list[list[int]]
    notes: tuple[str, ...] = ()  # on what was left out


def read_ids(text: str) -> WrittenIds:
    """Read the numbers in a text, without asking whether a tokenizer has them.

    >>> read_ids("tensor([[791, 220], [-100, 5]], device='cuda:0')").rows
    [[791, 220], [-100, 5]]
    """
    rows, notes = rows_of_ids(text)
    return WrittenIds([list(parse_ids(row)) for row in rows], notes)


def rows_of_ids(text: str) -> tuple[list[str], tuple[str, ...]]:
    """Return the text of each row, ready for `parse_ids`, and notes on what was left out."""
    is_dictionary = text.lstrip("\ufeff \t\r\n").startswith("{")
    text, notes = _value_with_ids(text) if is_dictionary else _list_in_log(text)
    if "..." in text or "…" in text:
        raise UserError("Some of these ids were printed as “...”. Print them all, with .tolist().")
    if "(" in text:
        text = _WRAPPING.sub(" ", text)
    return _BETWEEN_ROWS.split(text), notes


def _list_in_log(text: str) -> tuple[str, tuple[str, ...]]:
    """Return the named list of ids in a log line, and a note on the rest. Other text stays whole."""
    if ":" not in text and "=" not in text:  # This spares millions of bare ids the slower search.
        return text, ()
    lists = list(_NAME_OF_LIST.finditer(text))
    if not lists:
        return _NAME_AT_START.sub("", text), ()
    names = [found[1] for found in lists]
    chosen = _best_key_among(names)
    if chosen is None and len(set(names)) > 1:
        raise UserError(
            "This text has several lists, and none is named input_ids. Give only the list of ids."
        )
    chosen = chosen or names[0]
    _check_is_given_once(chosen, names)
    found = lists[names.index(chosen)]
    end = _end_of_list(text, start=found.end())
    if end is None:
        raise UserError(f"The list {chosen} has no closing bracket, so it may be cut short. Give all of it.")
    has_more = regex.search(r"\w", text[: found.start()] + text[end:])
    notes = (f"Only {chosen} was read, and not the text around it.",) if has_more else ()
    return text[found.end() : end], notes


def _end_of_list(text: str, start: int) -> int | None:
    """Return the offset just past the bracket that closes the one at `start`, or None if none does."""
    depth = 0
    for bracket in _BRACKET.finditer(text, pos=start):
        depth += 1 if bracket.group() == "[" else -1
        if depth == 0:
            return bracket.end()
    return None


def _value_with_ids(text: str) -> tuple[str, tuple[str, ...]]:
    """Return the part of a dictionary that has the ids, and a note on the rest."""
    _, *keys_and_values = _KEY.split(text)
    keys = keys_and_values[0::2]
    values = keys_and_values[1::2]
    chosen = _best_key_among(keys)
    if chosen is None:
        raise UserError("This dictionary has no input_ids, ids or labels. Give only the list of ids.")
    _check_is_given_once(chosen, keys)
    value = values[keys.index(chosen)].rstrip().removesuffix("}")
    others = [visible(key.encode()) for key in keys if key != chosen]
    if not others:
        return value, ()
    if len(others) > _MOST_KEYS_NAMED:
        others[_MOST_KEYS_NAMED:] = ["…"]
    return value, (f"Only {chosen} was read, and not {', '.join(others)}.",)


def _best_key_among(keys: list[str]) -> str | None:
    """Return the key that is likeliest to name the ids, or None if none is a usual one."""
    for key in _KEYS_OF_IDS:
        if key in keys:
            return key
    return None


def _check_is_given_once(key: str, keys: list[str]) -> None:
    if keys.count(key) > 1:
        raise UserError(f"There is more than one {key} here. Give one example at a time.")
