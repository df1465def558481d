"""Turns the "decoder" section of a tokenizer.json into our decoders.

Decoders run one after another, to turn the names of tokens back into text. The table at the end has a builder
for each type.
"""

from collections.abc import Callable
from typing import Any

from bpe_explorer.core.pipeline import decoders
from bpe_explorer.core.pipeline.decoders import Decoder
from bpe_explorer.core.pipeline.finders import Pattern
from bpe_explorer.core.pipeline.patterns import compile_pattern
from bpe_explorer.formats.hugging_face.components import build_all, finder_of, flattened, short_text
from bpe_explorer.formats.hugging_face.pre_tokenizers import where_marker_is_added
from bpe_explorer.formats.json_fields import Json, field


def decoders_of(section: Any) -> tuple[Decoder, ...]:
    if section is None:
        return (decoders.with_spaces_between,)
    return tuple(build_all(flattened(section, "decoders"), _BUILDERS, "decoder"))


def _end_of_word(options: Json) -> list[Decoder]:
    suffix = short_text(options, "suffix", "</w>")
    return [decoders.from_word_ends(suffix.encode())]


def _metaspace(options: Json) -> list[Decoder]:
    marker = short_text(options, "replacement")
    drops_first_space = where_marker_is_added(options) is not None
    return [decoders.from_space_marker(marker.encode(), drops_first_space)]


def _replace(options: Json) -> list[Decoder]:
    finder = finder_of(options)
    content = short_text(options, "content")
    if isinstance(finder, Pattern):
        return [decoders.replacing(compile_pattern(finder.pattern), content)]
    old = finder.text.encode()
    new = content.encode()
    return [decoders.each(lambda token: token.replace(old, new))]


def _strip(options: Json) -> list[Decoder]:
    character = short_text(options, "content")
    most_at_start = field(options, "start", int)
    most_at_end = field(options, "stop", int)
    return [decoders.stripping(character.encode(), most_at_start, most_at_end)]


def _wordpiece(options: Json) -> list[Decoder]:
    prefix = short_text(options, "prefix", "##")
    steps = [decoders.from_word_pieces(prefix.encode())]
    if field(options, "cleanup", bool, True):
        steps.append(decoders.each(decoders.tidied))
    return steps


_BUILDERS: dict[str, Callable[[Json], list[Decoder]]] = {
    "BPEDecoder": _end_of_word,
    "ByteFallback": lambda _: [decoders.from_fallback_bytes],
    "ByteLevel": lambda _: [decoders.from_spelled_bytes],
    "Fuse": lambda _: [decoders.fuse],
    "Metaspace": _metaspace,
    "Replace": _replace,
    "Strip": _strip,
    "WordPiece": _wordpiece,
}
