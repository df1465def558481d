"""What the parts of a tokenizer.json have in common: a type, sequences of their kind, and patterns."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline.finders import Literal, Pattern
from bpe_explorer.formats.hugging_face.from_oniguruma import from_oniguruma
from bpe_explorer.formats.long_json import Json, field, typed

Built = TypeVar("Built")

MOST_COMPONENTS = 100
_LONGEST_TEXT = 1000
_LONGEST_PATTERN = 20_000


def flattened(component: Any, key: str) -> list[Json]:
    """The components in order, with each `Sequence`, whose list is under `key`, opened up."""
    found: list[Json] = []
    waiting = [] if component is None else [component]
    while waiting:
        each = typed(waiting.pop(), dict, f"each of the {key}")
        if field(each, "type", str) == "Sequence":
            waiting += reversed(field(each, key, list))
        else:
            found.append(each)
        if len(found) > MOST_COMPONENTS:
            raise UserError(f"it has over {MOST_COMPONENTS} {key}")
    return found


def built(
    components: list[Json], makers: Mapping[str, Callable[[Json], list[Built]]], role: str
) -> Iterator[Built]:
    for component in components:
        if component["type"] not in makers:
            raise not_implemented(f"the {role} {component['type'][:40]}")
        yield from makers[component["type"]](component)


def not_implemented(what: str) -> UserError:
    return UserError(f"it uses {what}, which BPE Explorer does not implement")


def short_text(component: Json, key: str, default: str | None = None) -> str:
    """For what is put into the text, perhaps at every character."""
    text = field(component, key, str) if default is None else field(component, key, str, default)
    if len(text.encode()) > _LONGEST_TEXT:
        raise UserError(f'"{key}" is over {_LONGEST_TEXT:,} bytes long')
    return text


def finder_of(component: Json) -> Literal | Pattern:
    pattern = field(component, "pattern", dict)
    if "String" in pattern:
        text = short_text(pattern, "String")
        return Literal(text) if text else Pattern("(?:)")
    if len(source := field(pattern, "Regex", str)) > _LONGEST_PATTERN:
        raise UserError(f"one of its patterns is over {_LONGEST_PATTERN:,} characters long")
    return Pattern(from_oniguruma(source), moves_on=True)


def sequence(key: str, components: list[Json]) -> Json | None:
    return {"type": "Sequence", key: components} if len(components) > 1 else next(iter(components), None)


def split(source: str, behavior: str = "Isolated") -> Json:
    return {"type": "Split", "pattern": {"Regex": source}, "behavior": behavior, "invert": False}


def replace(content: str, **pattern: str) -> Json:
    return {"type": "Replace", "pattern": pattern, "content": content}


def byte_level(use_regex: bool, add_prefix_space: bool = False) -> Json:
    return {
        "type": "ByteLevel",
        "add_prefix_space": add_prefix_space,
        "trim_offsets": True,
        "use_regex": use_regex,
    }
