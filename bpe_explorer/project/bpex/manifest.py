"""The parts of a project file that several others hold: checked values, settings, a corpus and its pieces."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Ints, Packed, bounds_of
from bpe_explorer.core.base.piece_counts import MAX_CORPUS_BYTES, PieceCounts
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.corpus.corpus import Corpus, CorpusSource

Value = TypeVar("Value")
Members = Mapping[str, bytes]


def corpus_fields(corpus: Corpus) -> dict[str, Any]:
    return {
        "name": corpus.name,
        "sources": [asdict(source) | {"path": str(source.path)} for source in corpus.sources],
        "keeps_line_ends": corpus.keeps_line_ends,
        "sample": corpus.sample,
        "files": list(map(str, corpus.files)),
        "skipped": corpus.skipped,
        "is_count_table": corpus.is_count_table,
        "size": corpus.size,
        "stamps": corpus.stamps,
        "notes": corpus.notes,
    }


def corpus_members(corpus: Corpus, pieces: PieceCounts) -> dict[str, bytes]:
    return {
        "corpus.txt": corpus.text,
        "pieces.bin": pieces.pieces.data.tobytes(),
        "piece_lengths.i64": pieces.pieces.lengths.astype("<i8").tobytes(),
        "piece_counts.i64": pieces.counts.astype("<i8").tobytes(),
    }


def corpus_in(fields: dict[str, Any], members: Members) -> Corpus:
    if "paths" in fields:  # up to format 3, a corpus was just files
        sources = [
            asdict(CorpusSource(Path())) | {"path": path, "include": []} for path in strings(fields["paths"])
        ]
        fields = fields | {"sources": sources, "files": fields["paths"], "skipped": []}
    return Corpus(
        typed(fields["name"], str),
        tuple(map(_source_in, fields["sources"])),
        members["corpus.txt"],
        typed(fields["is_count_table"], bool),
        typed(fields.get("keeps_line_ends", False), bool),
        optional(fields.get("sample"), int),
        typed(fields["size"], int),
        tuple(map(Path, strings(fields["files"]))),
        tuple((size, changed) for size, changed in fields["stamps"]),
        strings(fields["notes"]),
        strings(fields["skipped"]),
    )


def _source_in(fields: dict[str, Any]) -> CorpusSource:
    return CorpusSource(
        Path(typed(fields["path"], str)),
        typed(fields["weight"], int),
        optional(fields["column"], str),
        typed(fields["is_plain"], bool),
        optional(fields["encoding"], str),
        strings(fields["include"]),
    )


def pieces_in(members: Members) -> PieceCounts:
    data = np.frombuffer(members["pieces.bin"], np.uint8)
    lengths, counts = numbers_in(members, "piece_lengths"), numbers_in(members, "piece_counts")
    in_range = len(lengths) and lengths.min() > 0 and lengths.max() <= len(data)
    require(in_range and lengths.sum() == len(data), "its pieces do not match their lengths")
    require(len(counts) == len(lengths) and counts.min() > 0, "its pieces do not match their counts")
    require((counts.astype(float) * lengths).sum() <= MAX_CORPUS_BYTES, "its counts overflow 64 bits")
    return PieceCounts(Packed(data, bounds_of(lengths)), counts.astype(np.int64, copy=False))


def numbers_in(members: Members, name: str) -> Ints:
    return np.frombuffer(members[f"{name}.i64"], "<i8").astype(np.int64)


def settings_in(fields: dict[str, Any]) -> Settings:
    return Settings.of(
        *(typed(fields[key], str) for key in ("preset", "pattern", "ties")),
        model=typed(fields.get("model", ModelKind.BPE), str),
        vocabulary_size=typed(fields["vocabulary_size"], int),
        merges=optional(fields["merges"], int),
        min_count=typed(fields["min_count"], int),
        specials=strings(fields["specials"]),
        normalisers=strings(fields.get("normalisers", [])),
    )


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise UserError(otherwise)


def typed(value: Any, kind: type[Value]) -> Value:
    if not isinstance(value, kind):
        raise UserError(f"its manifest has {str(value)[:40]!r} where a {kind.__name__} belongs")
    return value


def optional(value: Any, kind: type[Value]) -> Value | None:
    return None if value is None else typed(value, kind)


def strings(values: Any) -> tuple[str, ...]:
    return tuple(typed(value, str) for value in typed(values, list))
