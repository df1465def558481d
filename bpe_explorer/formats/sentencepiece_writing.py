"""Writes a BPE tokenizer as SentencePiece's `.model` file, if that library would give the same ids.

The file has no merges. SentencePiece joins whichever pair spells the token with the best score. But a token
is only ever made from one pair, as `core/models/ranks.py` explains, so each token is scored by that merge.
The message of an error is the end of a sentence that has named this format already.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints, strides
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.tokenizer import NO_TEMPLATE, Tokenizer
from bpe_explorer.core.tokens.display import quoted_form, quoted_rule
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.export_request import ExportRequest
from bpe_explorer.formats.hugging_face.token_spelling import names_of
from bpe_explorer.formats.sentencepiece import BPE
from bpe_explorer.formats.sentencepiece_pipeline import spacing_of
from bpe_explorer.formats.sentencepiece_proto import new_model
from bpe_explorer.formats.sentencepiece_spacing import SPACE_MARKER
from bpe_explorer.formats.settings_files import roles_of
from bpe_explorer.formats.source import MAIN, Parts
from bpe_explorer.formats.special_tokens import quoted_name

_BYTE_VALUES = 256
_LONGEST_TOKEN = 7999  # bytes; SentencePiece does not load a file with a longer one
_TOKENS_BETWEEN_PAUSES = 4000
_NO_ID = -1


def check_fits(request: ExportRequest) -> None:
    tokenizer = request.tokenizer
    model = tokenizer.model
    if not isinstance(model, Bpe):
        raise UserError(f"only BPE is written in this format, and this is a {model.name} tokenizer")
    if model.by_bytes:
        raise UserError(
            "SentencePiece merges characters, and this tokenizer merges bytes. "
            "Export it as .tiktoken or tokenizer.json, or train with the sentencepiece preset"
        )
    if model.speller.depends_on_place:
        raise UserError("SentencePiece has no marker for a word's end or its inner tokens, such as </w>")
    if model.looks_up:
        raise UserError("SentencePiece cannot take a word whole before its merges, as ignore_merges does")
    _check_stand_ins(model)
    for token in tokenizer.pipeline.added:
        if token.special and len(token.content) == 1:
            raise UserError(
                f"SentencePiece would take plain text for the special token {quoted_name(token.content)}, "
                "as that is a single character"
            )
    spacing_of(tokenizer.pipeline)  # this refuses a pipeline that SentencePiece cannot follow


def write_sentencepiece(request: ExportRequest) -> Job[Parts]:
    tokenizer = request.tokenizer
    file = new_model()
    yield from _add_tokens(file, tokenizer)
    unknown = _unknown_token(tokenizer)
    if unknown is None:
        unknown = len(file.tokens)
        file.tokens.add(name=_unused_name_for_unknown(file), score=0)
    file.tokens[unknown].kind = TokenKind.UNKNOWN

    spacing = spacing_of(tokenizer.pipeline)
    normaliser = file.normaliser
    normaliser.name = "user_defined" if spacing.character_map else "identity"
    normaliser.character_map = spacing.character_map
    normaliser.adds_space = spacing.adds_space
    normaliser.collapses = spacing.collapses
    normaliser.escapes = spacing.escapes

    trainer = file.trainer
    trainer.model = BPE
    trainer.size = len(file.tokens)
    trainer.as_suffix = spacing.as_suffix
    trainer.has_byte_fallback = bool((tokenizer.vocabulary.kinds == TokenKind.BYTE).any())
    trainer.unknown_id = unknown
    trainer.unknown_token = file.tokens[unknown].name.decode()
    trainer.first_id, trainer.first_token = _token_in_role(tokenizer, "bos_token")
    trainer.last_id, trainer.last_token = _token_in_role(tokenizer, "eos_token")
    trainer.padding_id, trainer.padding_token = _token_in_role(tokenizer, "pad_token")
    return {MAIN: file.SerializeToString()}


def for_plain_text(tokenizer: Tokenizer) -> Tokenizer:
    """Return the tokenizer without what SentencePiece never does, so that the rest can be compared."""
    left_out = {token.id for token in _tokens_of_real_markers(tokenizer)}
    added = tuple(
        token for token in tokenizer.pipeline.added if not token.special and token.id not in left_out
    )
    return replace(tokenizer, pipeline=replace(tokenizer.pipeline, added=added), template=NO_TEMPLATE)


def export_remarks(tokenizer: Tokenizer) -> list[str]:
    remarks = []
    if tokenizer.template or any(token.special for token in tokenizer.pipeline.added):
        remarks.append("SentencePiece reads special tokens as plain text, so add them by their ids.")
    if _unknown_token(tokenizer) is None:
        remarks.append("The format needs an unknown token, so one that no text gives follows the last id.")
    if not spacing_of(tokenizer.pipeline).escapes:
        remarks.append(
            f"A space is written as a space. Programs that convert the file may expect {SPACE_MARKER}."
        )
    if _tokens_of_real_markers(tokenizer):
        remarks.append(
            f"SentencePiece cannot tell a real {SPACE_MARKER} from a space, "
            f"so text with a run of {SPACE_MARKER} beside a space may get other ids."
        )
    return remarks


def _tokens_of_real_markers(tokenizer: Tokenizer) -> list[AddedToken]:
    """Return the added tokens such as Gemma's ▁▁. Spaces become them by merges, and real ▁ at once."""
    runs = [token for token in tokenizer.pipeline.added if not token.content.strip(SPACE_MARKER)]
    return [token for token in runs if not token.normalized and tokenizer.step_that_made(token.id)]


def _check_stand_ins(model: Bpe) -> None:
    """Refuse a tokenizer that treats a character outside its alphabet otherwise than SentencePiece."""
    fallback_bytes = np.count_nonzero(model.speller.byte_ids != MISSING)
    if 0 < fallback_bytes < _BYTE_VALUES:
        raise UserError(
            f"SentencePiece needs all 256 fallback bytes, and this tokenizer has {fallback_bytes}"
        )
    if not fallback_bytes and model.unknown is None:
        raise UserError(
            "SentencePiece needs an unknown token or byte fallback, and this tokenizer has neither"
        )
    if not fallback_bytes and not model.speller.fuses_unknown:
        raise UserError(
            "SentencePiece makes one token of a run of unknown characters, and this tokenizer does not. "
            "Train with the sentencepiece preset, which has byte fallback"
        )


def _add_tokens(file: Any, tokenizer: Tokenizer) -> Job[None]:
    """List the tokens in the file. That can have no gaps, so unused tokens fill any before the last id."""
    names = yield from names_of(tokenizer)
    scores = (yield from _scores(tokenizer)).tolist()
    kinds = np.trim_zeros(tokenizer.vocabulary.kinds, "b")  # the kind of a gap is 0
    for token, kind in enumerate(kinds.tolist()):
        if kind == TokenKind.GAP:
            file.tokens.add(name=f"<unused id {token}>".encode(), score=0, kind=TokenKind.UNUSED)
        else:
            file.tokens.add(name=_checked_name(names[token]), score=scores[token], kind=kind)
        if token % _TOKENS_BETWEEN_PAUSES == 0:
            yield None


def _unknown_token(tokenizer: Tokenizer) -> int | None:
    """Return the id to mark as unknown. With byte fallback it is never used, so a special <unk> will do."""
    if tokenizer.model.unknown is not None:
        return tokenizer.model.unknown
    token, _name = _token_in_role(tokenizer, "unk_token")
    return None if token == _NO_ID else token


def _unused_name_for_unknown(file: Any) -> bytes:
    """Return <unk>, or <<unk>> if that is taken, as some corpora write rare words so."""
    taken = {token.name for token in file.tokens}
    name = b"<unk>"
    while name in taken:
        name = b"<" + name + b">"
    return name


def _scores(tokenizer: Tokenizer) -> Job[Ints]:
    """Encode each token's own text, and score the token by the merge that makes it there: earlier is better.

    Merges that fire with equal priority get equal scores. A token that no merge makes gets the worst.
    """
    model = tokenizer.model
    priorities = model.merges.priorities
    scores = np.full(len(tokenizer.vocabulary), -1 - priorities.max(initial=0))
    ordinary = np.flatnonzero(tokenizer.vocabulary.kinds == TokenKind.ORDINARY)
    texts = model.lexicon.keys.take(ordinary)
    for first, stop in strides(texts.bounds):
        run = yield from model.run(texts.part(first, stop))
        steps = run.replay.fired[1:]
        scores[run.replay.made[1:]] = -priorities[steps - 1]
        firsts, ids = run.replay.tokens_at(tokenizer.last_step)
        _check_joins(tokenizer, ordinary[first:stop], ids, np.searchsorted(firsts, run.bounds))
        yield None
    scores[~tokenizer.vocabulary.is_plain_text(np.arange(len(scores)))] = 0
    return scores


def _check_joins(tokenizer: Tokenizer, tokens: Ints, ids: Ints, bounds: Ints) -> None:
    """Refuse a token whose own text is left in two parts. Token i's is `ids[bounds[i]:bounds[i + 1]]`."""
    for index in np.flatnonzero(np.diff(bounds) == 2).tolist():
        pair = ids[bounds[index] : bounds[index + 1]]
        if tokenizer.joinable[pair].all():
            raise UserError(
                "SentencePiece joins any pair that spells a token, so it would make "
                f"{quoted_form(tokenizer.form_of(int(tokens[index])))} from "
                f"{quoted_rule(tokenizer.rule_for(*pair.tolist()))}, which is no merge here"
            )


def _checked_name(name: str) -> bytes:
    data = name.encode()
    if b"\0" in data:
        raise UserError(f"SentencePiece allows no zero byte in a token, and {quoted_name(name)} has one")
    if len(data) > _LONGEST_TOKEN:
        raise UserError(f"SentencePiece allows up to {_LONGEST_TOKEN:,} bytes in a token, and one has more")
    return data


def _token_in_role(tokenizer: Tokenizer, role: str) -> tuple[int, str]:
    """Return the id and the name of the special token that has this role, or -1 and no name."""
    name = roles_of(tokenizer).get(role)
    for token in tokenizer.pipeline.added:
        if token.content == name:
            return token.id, token.content
    return _NO_ID, ""
