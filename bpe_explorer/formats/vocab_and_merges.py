"""Reads and writes GPT-2's pair of files: `vocab.json` has each token's id, and `merges.txt` the merges.

They do not say how text is cut. That follows from the family of tokenizers that their config names.
"""

import io
import json
from dataclasses import asdict, replace
from json.encoder import encode_basestring
from pathlib import Path

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD, TokenKind
from bpe_explorer.formats import bare_vocabulary
from bpe_explorer.formats.export_request import ExportRequest
from bpe_explorer.formats.file_head import HEAD_BYTES, FileHead
from bpe_explorer.formats.hugging_face.assembly import assemble
from bpe_explorer.formats.hugging_face.listing import ModelListing, merges_in_batches
from bpe_explorer.formats.hugging_face.token_spelling import names_of
from bpe_explorer.formats.hugging_face.writing import config_for, write_items
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.marked_spaces import (
    NOTE_ON_OLDER_PROJECT,
    NOTE_ON_SPACES,
    marked_space_sections,
    marks_spaces,
)
from bpe_explorer.formats.settings_files import ROLES
from bpe_explorer.formats.source import CONFIG, MAIN, MERGES, Parts, TokenizerSource
from bpe_explorer.formats.subword_nmt import COUNTS_UNUSED, without_counts
from bpe_explorer.formats.vocab_families import LIKE_ROBERTA, byte_sections, character_sections, family_of
from bpe_explorer.formats.vocab_json import read_vocab_json

# The usual pairs of names. Both names of a pair may have the same prefix, as in my-vocab.json.
MERGES_NAME_FOR = {"vocab.json": "merges.txt", "encoder.json": "vocab.bpe"}

_USUAL_SPECIALS = ("<|endoftext|>", "<|startoftext|>", "<s>", "</s>", "<pad>", "<unk>", "<mask>")
_SPELLED_SPACE = "Ġ"  # only a byte-level vocabulary has this token


# Finding the two files.


def is_vocab_json(head: FileHead) -> bool:
    return head.is_json_vocabulary


def files_beside(vocabulary: Path) -> dict[str, Path]:
    return {MERGES: _merges_beside(vocabulary)} | bare_vocabulary.files_beside(vocabulary)


def _merges_beside(vocabulary: Path) -> Path:
    names = []
    for vocabulary_name, merges_name in MERGES_NAME_FOR.items():
        if vocabulary.name.endswith(vocabulary_name):
            names.append(vocabulary.name.removesuffix(vocabulary_name) + merges_name)
    names += MERGES_NAME_FOR.values()
    for name in names:
        if vocabulary.with_name(name).is_file():
            return vocabulary.with_name(name)
    raise UserError("it holds only a vocabulary, and needs its merges.txt (or vocab.bpe) beside it")


def vocabulary_beside(merges: Path, data: bytes) -> Path | None:
    """Return the vocabulary for the file of merges that has these bytes.

    Return None if there is none and the merges can be read alone, as subword-nmt's codes.
    """
    for vocabulary_name, merges_name in MERGES_NAME_FOR.items():
        if merges.name.endswith(merges_name):
            vocabulary = merges.with_name(merges.name.removesuffix(merges_name) + vocabulary_name)
            if vocabulary.is_file():
                return vocabulary
    if _SPELLED_SPACE.encode() in data[:HEAD_BYTES] and END_OF_WORD.encode() not in data:
        raise UserError("it holds only merges, and needs its vocab.json (or encoder.json) beside it")
    return None


# Reading.


def read_vocab_and_merges(source: TokenizerSource) -> Job[Tokenizer]:
    listing, notes = yield from read_listing(source)
    added = bare_vocabulary.added_tokens(source, listing, _USUAL_SPECIALS)
    has_marked_spaces = marks_spaces(listing)
    if has_marked_spaces and source.is_from_older_project:
        has_marked_spaces = False
        notes.append(NOTE_ON_OLDER_PROJECT)
    if not has_marked_spaces and listing.id_of(_SPELLED_SPACE) is not None:
        return (yield from _byte_level_tokenizer(source, listing, added, notes))

    listing.options["unk_token"] = "[UNK]" if listing.id_of("<unk>") is None else "<unk>"
    if has_marked_spaces:
        listing.options["byte_fallback"] = listing.id_of("<0x00>") is not None
        sections = marked_space_sections(source.pattern)
        notes.append(NOTE_ON_SPACES)
    else:
        sections = character_sections(source, listing)
    return (yield from assemble(listing, sections, added, notes))


def _byte_level_tokenizer(
    source: TokenizerSource, listing: ModelListing, added: list[AddedToken], notes: list[str]
) -> Job[Tokenizer]:
    """Build a tokenizer whose tokens spell bytes as GPT-2's do, with the pipeline of its family."""
    # Of the byte-level families, only CLIP marks the ends of words.
    family = "clip" if listing.suffix else family_of(source)
    if family == "clip":
        listing.options["unk_token"] = "<|endoftext|>"
    if family in LIKE_ROBERTA and not source.config.get("added_tokens_decoder"):
        added = [replace(token, lstrip=token.content == "<mask>") for token in added]
    tokenizer = yield from assemble(listing, byte_sections(source, listing, family), added)

    if not family and not source.pattern:
        notes.append("These files hold no pattern, and no config names one, so GPT-2's is assumed.")
    notes += notes_on_unmade_tokens(tokenizer)
    return replace(tokenizer, details=replace(tokenizer.details, notes=tuple(notes)))


def read_listing(source: TokenizerSource) -> Job[tuple[ModelListing, list[str]]]:
    """Return the model that the two files list, and any notes on them."""
    names, kinds, notes = yield from read_vocab_json(source.parts[MAIN])
    lines = source.lines(MERGES)
    if lines and lines[0].startswith(b"#version"):
        lines = lines[1:]
    merges = without_counts(lines)
    if merges != lines:
        notes.append(COUNTS_UNUSED)
    # A few tokens may hold </w> as ordinary text. If over a twentieth do, it is a marker.
    marks_word_ends = names.containing(END_OF_WORD.encode()).sum() > len(names) // 20
    options = {"type": "BPE", "end_of_word_suffix": END_OF_WORD if marks_word_ends else ""}
    return ModelListing(options, names, kinds, merges_in_batches(merges)), notes


def notes_on_unmade_tokens(tokenizer: Tokenizer) -> list[str]:
    unmade = _count_unmade_tokens(tokenizer)
    if unmade > tokenizer.size // 100:
        return [f"No merge makes {unmade:,} of its tokens. Is merges.txt cut short?"]
    return []


def _count_unmade_tokens(tokenizer: Tokenizer) -> int:
    """Count the ordinary tokens that are neither in the alphabet nor made by a merge."""
    model = tokenizer.model
    assert isinstance(model, Bpe)
    has_no_merge = (tokenizer.vocabulary.kinds == TokenKind.ORDINARY) & (tokenizer.first_steps == 0)
    alphabet_size = np.count_nonzero(model.speller.ids != MISSING)
    return int(has_no_merge.sum() - alphabet_size)


# Writing.


def check_fits(request: ExportRequest) -> None:
    model = request.tokenizer.model
    pipeline = request.tokenizer.pipeline
    if not isinstance(model, Bpe):
        raise UserError(f"they hold only BPE, and this is a {model.name} tokenizer")
    if not model.by_bytes:
        raise UserError("they hold only byte-level BPE, and this tokenizer is made of characters")
    if not pipeline.only_pattern:
        raise UserError(f"they hold no pipeline, and this tokenizer's is: {pipeline.rules}")
    if pipeline.only_pattern != "gpt2":
        raise UserError(
            "they hold no pattern, and are read with GPT-2's, which is not how this tokenizer cuts text"
        )


def write_vocab_and_merges(request: ExportRequest) -> Job[Parts]:
    tokenizer = request.tokenizer
    names = yield from names_of(tokenizer)
    ids = np.flatnonzero(tokenizer.vocabulary.is_token).tolist()
    vocab = io.BytesIO()
    yield from write_items(vocab, (f"{encode_basestring(names[token])}: {token}" for token in ids), b"{}")

    lefts, rights = tokenizer.merges.T.tolist()
    merges = [f"{names[left]} {names[right]}\n" for left, right in zip(lefts, rights, strict=True)]
    return {
        MAIN: vocab.getvalue(),
        MERGES: "".join(["#version: 0.2\n", *merges]).encode(),
        CONFIG: json.dumps(_config(tokenizer), ensure_ascii=False, indent=2).encode(),
    }


def _config(tokenizer: Tokenizer) -> Json:
    """Return the tokenizer_config.json, which holds the special tokens."""
    # Each role is null unless a token has it. Otherwise transformers would add an <|endoftext|> of its own.
    config = dict.fromkeys(ROLES) | config_for(tokenizer)
    if tokenizer.template:
        # RoBERTa's class is the one that puts tokens around a text. It is given no nulls.
        config = {key: value for key, value in config.items() if value is not None}
        config["tokenizer_class"] = "RobertaTokenizer"
    else:
        config["tokenizer_class"] = "GPT2Tokenizer"
    entry_by_id = {}
    for token in tokenizer.pipeline.added:
        entry = asdict(token)
        del entry["id"]
        entry_by_id[str(token.id)] = entry
    config["added_tokens_decoder"] = entry_by_id
    return config
