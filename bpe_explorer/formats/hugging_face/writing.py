"""Writes a `tokenizer.json`, in version 1.0, which tokenizers 0.23 and 1.0 both read."""

import io
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from json.encoder import encode_basestring

import numpy as np

from bpe_explorer.core.base.byte_spelling import spelled, spelled_each
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.pipeline.character_map import MapLongest
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD, INSIDE_WORD, TokenKind
from bpe_explorer.formats.hugging_face.plain_sections import plain_sections, recipe_sections
from bpe_explorer.formats.hugging_face.templates import post_processor_for, template_of
from bpe_explorer.formats.hugging_face.unigram_scores import score_to_write
from bpe_explorer.formats.long_json import Json
from bpe_explorer.formats.settings_files import ROLES, content_of
from bpe_explorer.model_table.exported import ModelSection, TokenNames
from bpe_explorer.model_table.table import row_of

_BATCH = 4000


def write_tokenizer_json(tokenizer: Tokenizer) -> Job[bytes]:
    _check_expressible(tokenizer)
    names = yield from names_of(tokenizer)
    model = _model_section(tokenizer, names)
    added = sorted(tokenizer.pipeline.added, key=lambda token: token.id)
    sections = _sections(tokenizer)
    if not template_of(sections["post_processor"]) and tokenizer.template:
        sections["post_processor"] = post_processor_for(tokenizer.template, names.__getitem__)
    document = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": list(map(asdict, added)),
        **sections,
        "model": model.options,
    }
    listed = _listed_ids(tokenizer)
    written = io.BytesIO()
    written.write(json.dumps(document, ensure_ascii=False, indent=2).removesuffix("\n  }\n}").encode())
    strings = list(map(encode_basestring, names))
    written.write(b',\n    "vocab": ')
    if model.scores is not None:
        scored = (
            f"[{strings[token]}, {json.dumps(score_to_write(float(model.scores[token])))}]"
            for token in listed
        )
        yield from write_items(written, scored, b"[]")
    else:
        yield from write_items(written, (f"{strings[token]}: {token}" for token in listed), b"{}")
    if model.lists_merges:
        lefts, rights = (map(strings.__getitem__, side.data) for side in tokenizer.merges.T)
        pairs = (f"[{left}, {right}]" for left, right in zip(lefts, rights, strict=True))
        written.write(b',\n    "merges": ')
        yield from write_items(written, pairs, b"[]")
    written.write(b"\n  }\n}\n")
    return written.getvalue()


def write_items(written: io.BytesIO, items: Iterator[str], brackets: bytes) -> Job[None]:
    """One call to `json` could be neither paused nor cancelled."""
    written.write(brackets[:1])
    comma = b""
    while batch := ", ".join(islice(items, _BATCH)):
        written.write(comma + batch.encode())
        comma = b", "
        yield None
    written.write(brackets[1:])


def config_for(tokenizer: Tokenizer) -> Json:
    """A tokenizer_config.json, but for its class. It names no token that transformers would have to add."""
    known, contents = (
        tokenizer.details.config,
        {token.content for token in tokenizer.pipeline.added if token.special},
    )
    config: Json = {"clean_up_tokenization_spaces": False}
    for role, usual in ROLES.items():
        candidates = [content_of(known[role])] if role in known else usual
        if content := next(filter(contents.__contains__, candidates), None):
            config[role] = content
    return config | {key: known[key] for key in ("model_max_length", "chat_template") if key in known}


def names_of(tokenizer: Tokenizer) -> Job[list[str]]:
    """By id. A gap's is empty."""
    vocabulary, marker = tokenizer.vocabulary, _marker_spelling(tokenizer)
    names: list[str] = []
    is_plain = (vocabulary.kinds == TokenKind.ORDINARY) & ~vocabulary.ends_word
    for first in range(0, len(vocabulary), _BATCH):
        stop = min(first + _BATCH, len(vocabulary))
        if vocabulary.names is not None:
            names += (name.decode(errors="replace") for name in vocabulary.names.part(first, stop))
        elif tokenizer.model.by_bytes and is_plain[first:stop].all():
            names += spelled_each(vocabulary.tokens.part(first, stop))
        else:
            kinds, ends = vocabulary.kinds[first:stop].tolist(), vocabulary.ends_word[first:stop].tolist()
            for data, kind, ends_word in zip(vocabulary.tokens.part(first, stop), kinds, ends, strict=True):
                if kind in (TokenKind.GAP, TokenKind.BYTE):
                    names.append(f"<0x{data[0]:02X}>" if kind else "")
                else:
                    is_spelled = tokenizer.model.by_bytes and kind == TokenKind.ORDINARY
                    names.append((spelled(data) if is_spelled else data.decode()) + marker * ends_word)
        yield None
    for token in np.flatnonzero(vocabulary.continues_word & (vocabulary.names is None)).tolist():
        names[token] = names[token] and INSIDE_WORD + names[token]
    unknown = tokenizer.model.unknown
    if unknown is not None and vocabulary.kinds[unknown] == TokenKind.UNKNOWN:
        while names.count(names[unknown]) > 1:  # as in corpora that already write rare words as <unk>
            names[unknown] = f"<{names[unknown]}>"
    if (tokenizer.model.replays_merges or tokenizer.recipe) and len(set(names)) < len(names):
        name, uses = Counter(filter(None, names)).most_common(1)[0]
        if uses > 1:
            raise UserError(f"two tokens would both be spelled {name!r}")
    return names


def _check_expressible(tokenizer: Tokenizer) -> None:
    if any(isinstance(stage, MapLongest) for stage in tokenizer.pipeline.normalisers):
        raise UserError(
            "Hugging Face applies a character map by graphemes, and SentencePiece by longest match, "
            "so they give other ids for some text with accents"
        )


def _sections(tokenizer: Tokenizer) -> Json:
    if tokenizer.details.sections is not None:
        return dict(tokenizer.details.sections)
    if recipe := tokenizer.recipe:
        return recipe_sections(recipe, _marker_spelling(tokenizer))
    if tokenizer.model.by_bytes and (pattern := tokenizer.pipeline.only_pattern):
        return plain_sections(Units.BYTES, pattern)
    raise UserError("Hugging Face has no normaliser like this one's")


def _listed_ids(tokenizer: Tokenizer) -> list[int]:
    """Hugging Face gives the next id to an added token that the model lacks, so a gap means listing all."""
    kinds, in_model = tokenizer.vocabulary.kinds, len(tokenizer.model.lexicon.keys)
    listed: list[int] = np.flatnonzero(kinds[:in_model] if kinds.all() else kinds).tolist()
    return listed


def _model_section(tokenizer: Tokenizer, names: list[str]) -> ModelSection:
    """Ask the model's row in the table of models how a tokenizer.json describes it."""
    model = tokenizer.model
    export = row_of(model.kind).export
    if export is None:
        raise UserError(f"it has no place for a {model.name} model; a project keeps it")
    unknown = None if model.unknown is None else names[model.unknown]
    return export(tokenizer, TokenNames(unknown, word_end=_marker_spelling(tokenizer)))


def _marker_spelling(tokenizer: Tokenizer) -> str:
    """A space, which no word holds, where `</w>` will not do: it must be one character to stand alone."""
    joined = tokenizer.recipe and tokenizer.recipe.alphabet.units is Units.JOINED_MARKER
    return (
        END_OF_WORD
        if joined and not tokenizer.vocabulary.tokens.containing(END_OF_WORD.encode()).any()
        else " "
    )
