"""Hugging Face's `tokenizer.json`: written so that its library gives our ids, and read back."""

import json
from collections import Counter
from typing import Any

import numpy as np

from bpe_explorer.core.alphabet import BYTE_ORDER, END_OF_WORD, PRINTABLE_BYTES, Alphabet, Units
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import Job, Progress
from bpe_explorer.core.patterns import ALTERNATIVES
from bpe_explorer.core.pre_tokenizer import PreTokenizer
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.formats.oniguruma import for_oniguruma

Json = dict[str, Any]

# Byte-level files spell each byte as a character: a printable one as itself, the rest from U+0100 on.
_BYTE_SPELLING = {byte: 256 + rank for rank, byte in enumerate(BYTE_ORDER[len(PRINTABLE_BYTES) :])}
_BATCH = 2000
_SPACES_REMOVED = {"type": "Split", "pattern": {"Regex": r"[ \r\n]+"}, "behavior": "Removed", "invert": False}


def write_tokenizer_json(tokenizer: Tokenizer) -> Job[bytes]:
    document = yield from _document(tokenizer)
    vocabulary, merges = list(document["model"].pop("vocab").items()), document["model"].pop("merges")
    # The two long lists go in by batches, as one call to `json` could be neither paused nor cancelled.
    parts = [json.dumps(document, ensure_ascii=False, indent=2).removesuffix("\n  }\n}")]
    for opening, items, kind, closing in (
        ('"vocab": {', vocabulary, dict, "}"),
        ('"merges": [', merges, list, "]"),
    ):
        batches = []
        for at in range(0, len(items), _BATCH):
            batches.append(json.dumps(kind(items[at : at + _BATCH]), ensure_ascii=False)[1:-1])
            yield None
        parts += [",\n    ", opening, ", ".join(batches), closing]
    return "".join([*parts, "\n  }\n}\n"]).encode()


def read_tokenizer_json(data: bytes, name: str) -> Job[Tokenizer]:
    """Only a file that we would write ourselves is accepted, so no component can be silently skipped."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} is not valid JSON; it may be cut short ({error}).") from None
    yield None
    try:
        tokenizer = _tokenizer_of(document)
        if (yield from _document(tokenizer)) == document:
            return tokenizer
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError, UserError):
        pass
    raise UserError(
        f"{name} is not a tokenizer.json exported by BPE Explorer, the only kind this version opens."
    )


def _document(tokenizer: Tokenizer) -> Job[Json]:
    alphabet, units = tokenizer.alphabet, tokenizer.alphabet.units
    marker = _marker_spelling(tokenizer)
    names: list[str] = []
    for at in range(0, tokenizer.size, _BATCH):
        names += _names(tokenizer, at, min(at + _BATCH, tokenizer.size), marker)
        yield Progress("Exporting", at / tokenizer.size)
    if alphabet.unknown == len(alphabet.specials):
        taken = set(names[alphabet.first_mergeable :])
        while names[alphabet.unknown] in taken:  # as in corpora that already write rare words as <unk>
            names[alphabet.unknown] = f"<{names[alphabet.unknown]}>"
    vocabulary = {name: token_id for token_id, name in enumerate(names)}
    if len(vocabulary) < len(names):
        raise UserError(
            f"tokenizer.json cannot hold this tokenizer: two tokens would both be spelled "
            f"{Counter(names).most_common(1)[0][0]!r}. Save a project instead."
        )
    merges = []
    for at in range(0, tokenizer.last_step, _BATCH):
        merges += [[names[left], names[right]] for left, right in tokenizer.merges[at : at + _BATCH].tolist()]
        yield None
    options = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": at, "content": token, **options} for at, token in enumerate(alphabet.specials)
        ],
        **_pipeline(units, tokenizer.pre_tokenizer.pattern, marker),
        "model": {
            "type": "BPE",
            "dropout": None,
            "unk_token": None if alphabet.unknown is None else names[alphabet.unknown],
            "continuing_subword_prefix": None,
            "end_of_word_suffix": marker if units is Units.JOINED_MARKER else None,
            "fuse_unk": False,
            "byte_fallback": units is Units.BYTE_FALLBACK,
            "ignore_merges": False,
            "vocab": vocabulary,
            "merges": merges,
        },
    }


def _marker_spelling(tokenizer: Tokenizer) -> str:
    """A space, which no word holds, where `</w>` will not do: it must be one character to stand alone."""
    joined = tokenizer.alphabet.units is Units.JOINED_MARKER
    return (
        END_OF_WORD
        if joined and not tokenizer.vocabulary.tokens.containing(END_OF_WORD.encode()).any()
        else " "
    )


def _names(tokenizer: Tokenizer, first: int, stop: int, marker: str) -> list[str]:
    alphabet, vocabulary = tokenizer.alphabet, tokenizer.vocabulary
    names = []
    for token_id, data in enumerate(vocabulary.tokens.part(first, stop), first):
        if token_id < len(alphabet.specials):
            names.append(data.decode())
        elif alphabet.units is Units.BYTES:
            names.append(data.decode("latin-1").translate(_BYTE_SPELLING))
        elif alphabet.units is Units.BYTE_FALLBACK and token_id < alphabet.first_mergeable:
            names.append(f"<0x{data[0]:02X}>")
        else:
            names.append(data.decode() + marker * bool(vocabulary.ends_word[token_id]))
    return names


def _pipeline(units: Units, pattern: str, marker: str) -> Json:
    normalizer = None
    decoders: list[Json] = [{"type": "Fuse"}]
    cuts: list[Json] = [] if pattern == "none" else [_split(for_oniguruma(pattern))]
    if units is Units.BYTES:
        byte_level = {
            "type": "ByteLevel",
            "add_prefix_space": False,
            "trim_offsets": True,
            "use_regex": False,
        }
        cuts = [{**byte_level, "use_regex": True}] if pattern == "gpt2" else [*cuts, byte_level]
        decoders = [byte_level]
    elif units is Units.BYTE_FALLBACK:
        decoders = [{"type": "ByteFallback"}, *decoders]
    elif units is Units.JOINED_MARKER:
        words = _SPACES_REMOVED if pattern == "spaces" else {"type": "WhitespaceSplit"}
        cuts = [*cuts * (pattern not in ("whitespace", "spaces")), words]
        decoders = [{"type": "BPEDecoder", "suffix": marker}]
    elif units is Units.SEPARATE_MARKER:
        if pattern != "whitespace":
            raise UserError(
                "tokenizer.json can hold the classic preset's marker only with the whitespace pattern. "
                "Save a project instead."
            )
        # Exactly one space is left after each word, and that space is the marker.
        normalizer = _sequence("normalizers", [_replace(r"\A\s+", ""), _replace(r"\s+|(?<=\S)\z", " ")])
        cuts = [_split(r"\S+ ")]
        decoders = [{"type": "BPEDecoder", "suffix": marker}]
    return {
        "normalizer": normalizer,
        "pre_tokenizer": _sequence("pretokenizers", cuts),
        "post_processor": None,
        "decoder": _sequence("decoders", decoders),
    }


def _split(source: str) -> Json:
    return {"type": "Split", "pattern": {"Regex": source}, "behavior": "Isolated", "invert": False}


def _replace(source: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {"Regex": source}, "content": content}


def _sequence(key: str, parts: list[Json]) -> Json | None:
    return {"type": "Sequence", key: parts} if len(parts) > 1 else next(iter(parts), None)


def _tokenizer_of(document: Json) -> Tokenizer:
    model = document["model"]
    if model["unk_token"] is None:
        units = Units.BYTE_FALLBACK if model["byte_fallback"] else Units.BYTES
    elif model["end_of_word_suffix"]:
        units = Units.JOINED_MARKER
    else:
        units = Units.SEPARATE_MARKER if document["normalizer"] else Units.CHARACTERS
    ids: dict[str, int] = model["vocab"]
    specials = tuple(token["content"] for token in document["added_tokens"])
    letters = [name for name in list(ids)[len(specials) :] if len(name) == 1 and units is not Units.BYTES]
    characters = "".join(letters[:-1] if units is Units.SEPARATE_MARKER else letters)
    merges = np.array([[ids[left], ids[right]] for left, right in model["merges"]], np.int32).reshape(-1, 2)
    pre_tokenizer = PreTokenizer(
        _pattern_of(document["pre_tokenizer"], units), units.marks_word_ends, specials
    )
    return Tokenizer(pre_tokenizer, Alphabet(units, characters, specials), merges)


def _pattern_of(cuts: Json | None, units: Units) -> str:
    first = cuts.get("pretokenizers", [cuts])[0] if cuts else {}
    if units is Units.SEPARATE_MARKER or first.get("type") == "WhitespaceSplit":
        return "whitespace"
    if first == _SPACES_REMOVED:
        return "spaces"
    if first.get("type") != "Split":
        return "gpt2" if first.get("use_regex") else "none"
    source: str = first["pattern"]["Regex"]
    return next((name for name in ALTERNATIVES if for_oniguruma(name) == source), source)
