"""Takes values out of a tokenizer's JSON, and refuses one that has the wrong type."""

import json
from typing import Any, TypeAlias, TypeVar

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.formats.long_json import LongJson

Json: TypeAlias = dict[str, Any]
Value = TypeVar("Value")

_TYPE_IN_WORDS = {
    dict: "an object",
    list: "a list",
    str: "text",
    int: "a whole number",
    bool: "true or false",
    LongJson: "a list or an object",
}
_REQUIRED: Any = object()


def field(members: Json, key: str, kind: type[Value], default: Value = _REQUIRED) -> Value:
    """Return the value of a key, which must have this type. A null counts as missing.

    >>> field({"lowercase": None}, "lowercase", bool, default=True)
    True
    """
    if members.get(key) is not None:
        return typed(members[key], kind, f'"{key}"')
    if default is _REQUIRED:
        raise UserError(f'"{key}" is missing')
    return default


def typed(value: Any, kind: type[Value], what: str) -> Value:
    """Return the value if it has exactly this type. `what` is its name in the error if it has not."""
    if type(value) is kind:
        return value
    shown = _TYPE_IN_WORDS[LongJson] if isinstance(value, LongJson) else json.dumps(value, default=str)[:40]
    raise UserError(f"{what} should be {_TYPE_IN_WORDS[kind]}, and is {shown}")
