"""Reads and makes the components of a tokenizer.json, in the ways that all its sections share.

A component is one step of the pipeline: a JSON object with a "type" and options, such as
{"type": "Prepend", "prepend": "▁"}. A section is null, or one component, or a "Sequence" of components.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline.finders import Literal, Pattern
from bpe_explorer.formats.hugging_face.from_oniguruma import from_oniguruma
from bpe_explorer.formats.json_fields import Json, field, typed

Built = TypeVar("Built")

_MOST_COMPONENTS = 100
_LONGEST_TEXT = 1000
_LONGEST_PATTERN = 20_000


# Reading components.


def flattened(section: Any, key: str) -> list[Json]:
    """Return a section's components in order. A "Sequence" is replaced by those that it lists under `key`."""
    components: list[Json] = []
    stack = [] if section is None else [section]
    while stack:
        component = typed(stack.pop(), dict, f"each of the {key}")
        if field(component, "type", str) == "Sequence":
            stack += reversed(field(component, key, list))
        else:
            components.append(component)
        if len(components) > _MOST_COMPONENTS:
            raise UserError(f"it has over {_MOST_COMPONENTS} {key}")
    return components


def build_all(
    components: list[Json], builders: Mapping[str, Callable[[Json], list[Built]]], role: str
) -> list[Built]:
    """Give each component to the builder for its type, and join the results.

    A type that has no builder is refused. `role` is the word for such a component in that error.
    """
    built = []
    for component in components:
        if component["type"] not in builders:
            raise not_implemented(f"the {role} {component['type'][:40]}")
        build = builders[component["type"]]
        built += build(component)
    return built


def not_implemented(what: str) -> UserError:
    """Return the refusal of a file that uses `what`. That may quote the file, so it is made printable."""
    what = "".join(character if character.isprintable() else repr(character)[1:-1] for character in what)
    return UserError(f"it uses {what}, which BPE Explorer does not implement")


def short_text(component: Json, key: str, default: str | None = None) -> str:
    """Return an option that is text. It must be short, as it may be put in at every character of a text."""
    text = field(component, key, str) if default is None else field(component, key, str, default)
    if len(text.encode()) > _LONGEST_TEXT:
        raise UserError(f'"{key}" is over {_LONGEST_TEXT:,} bytes long')
    return text


def finder_of(component: Json) -> Literal | Pattern:
    """Return what finds a component's "pattern", which is either {"String": …} or {"Regex": …}."""
    pattern = field(component, "pattern", dict)
    if "String" in pattern:
        text = short_text(pattern, "String")
        return Literal(text) if text else Pattern("(?:)")  # the empty string matches everywhere
    source = field(pattern, "Regex", str)
    if len(source) > _LONGEST_PATTERN:
        raise UserError(f"one of its patterns is over {_LONGEST_PATTERN:,} characters long")
    return Pattern(from_oniguruma(source), moves_on=True)


# Making components.


def sequence(key: str, components: list[Json]) -> Json | None:
    """Return the section that has these components. If there are several, they are listed under `key`."""
    if not components:
        return None
    if len(components) == 1:
        return components[0]
    return {"type": "Sequence", key: components}


def split(source: str, behavior: str = "Isolated", invert: bool = False) -> Json:
    """Return a pre-tokenizer that cuts by a regular expression. By default, each match is a piece."""
    return {"type": "Split", "pattern": {"Regex": source}, "behavior": behavior, "invert": invert}


def replace_string(old: str, new: str) -> Json:
    return {"type": "Replace", "pattern": {"String": old}, "content": new}


def replace_regex(source: str, new: str) -> Json:
    return {"type": "Replace", "pattern": {"Regex": source}, "content": new}


def byte_level(use_regex: bool, add_prefix_space: bool = False) -> Json:
    """Return the component that spells bytes as characters. With `use_regex`, it first cuts as GPT-2 does."""
    return {
        "type": "ByteLevel",
        "add_prefix_space": add_prefix_space,
        "trim_offsets": True,
        "use_regex": use_regex,
    }
