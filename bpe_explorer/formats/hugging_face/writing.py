"""Writes a `tokenizer.json`, and the config that the library transformers needs beside it.

It has version 1.0 of the format, which tokenizers 0.23 and tokenizers 1.0 both read. The writers return
`Parts`: the bytes of each file, under the name of its part, such as MAIN or CONFIG. The message of an error
is the end of a sentence that has named this format already.
"""

import io
import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from json.encoder import encode_basestring

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.pipeline.character_map import MapLongest
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.formats.export_request import ExportRequest
from bpe_explorer.formats.hugging_face.plain_sections import plain_sections, recipe_sections
from bpe_explorer.formats.hugging_face.templates import post_processor_for, template_of
from bpe_explorer.formats.hugging_face.token_spelling import names_of, word_end_spelling
from bpe_explorer.formats.hugging_face.unigram_scores import score_to_write
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.settings_files import roles_of
from bpe_explorer.formats.source import CONFIG, MAIN, Parts
from bpe_explorer.model_table.exported import ModelSection, TokenNames
from bpe_explorer.model_table.table import row_of

_ITEMS_BETWEEN_PAUSES = 4000
_CLOSING_BRACKETS = "\n  }\n}"  # of the model, which comes last, and of the whole file


def check_fits(request: ExportRequest) -> None:
    if any(isinstance(stage, MapLongest) for stage in request.tokenizer.pipeline.normalisers):
        raise UserError(
            "Hugging Face applies a character map by graphemes, and SentencePiece by longest match, "
            "so they give other ids for some text with accents"
        )


def write_one_file(request: ExportRequest) -> Job[Parts]:
    main = yield from write_tokenizer_json(request.tokenizer)
    return {MAIN: main}


def write_with_config(request: ExportRequest) -> Job[Parts]:
    main = yield from write_tokenizer_json(request.tokenizer)
    config = {"tokenizer_class": "PreTrainedTokenizerFast"} | config_for(request.tokenizer)
    return {MAIN: main, CONFIG: json.dumps(config, indent=2).encode()}


def write_tokenizer_json(tokenizer: Tokenizer) -> Job[bytes]:
    """Return the bytes of the file.

    One call to `json` could be neither paused nor cancelled. So it writes only the short fields, and the
    model's long lists of tokens and merges are put in after those.
    """
    names = yield from names_of(tokenizer)
    model = _model_section(tokenizer, names)
    short_fields = json.dumps(_short_fields(tokenizer, model, names), ensure_ascii=False, indent=2)
    stream = io.BytesIO()
    stream.write(short_fields.removesuffix(_CLOSING_BRACKETS).encode())

    quoted_names = [encode_basestring(name) for name in names]
    ids = _listed_ids(tokenizer)
    stream.write(b',\n    "vocab": ')
    if model.scores is None:
        yield from write_items(stream, (f"{quoted_names[token]}: {token}" for token in ids), b"{}")
    else:
        scores = model.scores
        entries = (f"[{quoted_names[token]}, {_score_as_json(scores[token])}]" for token in ids)
        yield from write_items(stream, entries, b"[]")
    if model.lists_merges:
        # An array's `data` yields its numbers one by one, where `tolist` would make half a million at once.
        lefts, rights = tokenizer.merges.T
        pairs = zip(lefts.data, rights.data, strict=True)
        merges = (f"[{quoted_names[left]}, {quoted_names[right]}]" for left, right in pairs)
        stream.write(b',\n    "merges": ')
        yield from write_items(stream, merges, b"[]")
    stream.write(f"{_CLOSING_BRACKETS}\n".encode())
    return stream.getvalue()


def write_items(stream: io.BytesIO, items: Iterator[str], brackets: bytes) -> Job[None]:
    """Write a long JSON list or object. The items are JSON already, and `brackets` is b"[]" or b"{}"."""
    stream.write(brackets[:1])
    comma = b""
    while batch := list(islice(items, _ITEMS_BETWEEN_PAUSES)):
        stream.write(comma + ", ".join(batch).encode())
        comma = b", "
        yield None
    stream.write(brackets[1:])


def config_for(tokenizer: Tokenizer) -> Json:
    """Return a tokenizer_config.json, but for its "tokenizer_class"."""
    old_config = tokenizer.details.config
    config: Json = {"clean_up_tokenization_spaces": False, **roles_of(tokenizer)}
    for key in ("model_max_length", "chat_template"):
        if key in old_config:
            config[key] = old_config[key]
    return config


def _model_section(tokenizer: Tokenizer, names: list[str]) -> ModelSection:
    """Ask the model's row in the table of models how a tokenizer.json describes it."""
    model = tokenizer.model
    export = row_of(model.kind).export
    if export is None:
        raise UserError(f"it has no place for a {model.name} model; a project keeps it")
    unknown = None if model.unknown is None else names[model.unknown]
    return export(tokenizer, TokenNames(unknown, word_end=word_end_spelling(tokenizer)))


def _short_fields(tokenizer: Tokenizer, model: ModelSection, names: list[str]) -> Json:
    """Return the whole file, except for the model's tokens and merges."""
    sections = _sections(tokenizer)
    if not template_of(sections["post_processor"]) and tokenizer.template:
        sections["post_processor"] = post_processor_for(tokenizer.template, lambda token: names[token])
    added = sorted(tokenizer.pipeline.added, key=lambda token: token.id)
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [asdict(token) for token in added],
        **sections,
        "model": model.options,
    }


def _sections(tokenizer: Tokenizer) -> Json:
    """Return the sections "normalizer", "pre_tokenizer", "post_processor" and "decoder"."""
    if tokenizer.details.sections is not None:
        return dict(tokenizer.details.sections)
    if tokenizer.recipe:
        return recipe_sections(tokenizer.recipe, word_end_spelling(tokenizer))
    pattern = tokenizer.pipeline.only_pattern
    if tokenizer.model.by_bytes and pattern:
        return plain_sections(Units.BYTES, pattern)
    raise UserError("Hugging Face has no normaliser like this one's")


def _listed_ids(tokenizer: Tokenizer) -> list[int]:
    """Return the ids to list in the model's vocabulary.

    Hugging Face gives the next free id to an added token that the model lacks. That is right only if the ids
    skip no number. If they do, the added tokens must be listed too.
    """
    is_token = tokenizer.vocabulary.is_token
    if is_token.all():
        ids_in_model = len(tokenizer.model.lexicon.keys)
        is_token = is_token[:ids_in_model]
    ids: list[int] = np.flatnonzero(is_token).tolist()
    return ids


def _score_as_json(score: np.float64) -> str:
    return json.dumps(score_to_write(float(score)))
