"""A tokenizer.json's decoders."""

from collections.abc import Callable
from typing import Any

from bpe_explorer.core.pipeline import decoders
from bpe_explorer.core.pipeline.decoders import Decoder
from bpe_explorer.core.pipeline.finders import Pattern
from bpe_explorer.core.pipeline.patterns import compile_pattern
from bpe_explorer.formats.hugging_face.components import built, finder_of, flattened, short_text
from bpe_explorer.formats.hugging_face.pre_tokenizers import prepending_of
from bpe_explorer.formats.long_json import Json, field


def decoders_of(component: Any) -> tuple[Decoder, ...]:
    if component is None:
        return (decoders.with_spaces_between,)
    return tuple(built(flattened(component, "decoders"), _MAKERS, "decoder"))


def _bytes(options: Json, key: str, default: str | None = None) -> bytes:
    return short_text(options, key, default).encode()


def _replace(options: Json) -> list[Decoder]:
    finder, content = finder_of(options), short_text(options, "content")
    if isinstance(finder, Pattern):
        return [decoders.replacing(compile_pattern(finder.pattern), content)]
    old, new = finder.text.encode(), content.encode()
    return [decoders.each(lambda token: token.replace(old, new))]


_MAKERS: dict[str, Callable[[Json], list[Decoder]]] = {
    "BPEDecoder": lambda options: [decoders.from_word_ends(_bytes(options, "suffix", "</w>"))],
    "ByteFallback": lambda _: [decoders.from_fallback_bytes],
    "ByteLevel": lambda _: [decoders.from_spelled_bytes],
    "Fuse": lambda _: [decoders.fuse],
    "Metaspace": lambda options: [
        decoders.from_space_marker(_bytes(options, "replacement"), prepending_of(options) is not None)
    ],
    "Replace": _replace,
    "Strip": lambda options: [
        decoders.stripping(
            _bytes(options, "content"), field(options, "start", int), field(options, "stop", int)
        )
    ],
    "WordPiece": lambda options: [
        decoders.from_word_pieces(_bytes(options, "prefix", "##")),
        *[decoders.each(decoders.tidied)] * field(options, "cleanup", bool, True),
    ],
}
