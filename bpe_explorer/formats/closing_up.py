"""Closes up the gaps in the ids of a pruned tokenizer, for its export. The tokens keep their order."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.editing.merge_editor import model_with_merges
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.tokenizer import Template, Tokenizer
from bpe_explorer.core.tokens.vocabulary import Vocabulary


def closed_up(tokenizer: Tokenizer) -> Tokenizer:
    """Return the same tokenizer with ids that skip no number, in every place that names one."""
    old_ids = np.flatnonzero(tokenizer.vocabulary.is_token)
    # MISSING is -1, so as an index it picks the spare entry at the end, and stays MISSING.
    new_ids = np.full(len(tokenizer.vocabulary) + 1, MISSING, np.int32)
    new_ids[old_ids] = np.arange(len(old_ids))

    def new_id(old_id: Any) -> int:
        if type(old_id) is not int or not 0 <= old_id < len(new_ids) or new_ids[old_id] == MISSING:
            raise UserError(f"its post-processor names the id {repr(old_id)[:40]}, which no token has now")
        return int(new_ids[old_id])

    added = tuple(replace(token, id=new_id(token.id)) for token in tokenizer.pipeline.added)
    before = tuple(new_id(token) for token in tokenizer.template.before)
    after = tuple(new_id(token) for token in tokenizer.template.after)
    details = tokenizer.details
    if details.sections:
        post_processor = _renumbered_post_processor(details.sections.get("post_processor"), new_id)
        details = replace(details, sections={**details.sections, "post_processor": post_processor})
    return replace(
        tokenizer,
        pipeline=replace(tokenizer.pipeline, added=added),
        model=_renumbered_model(model_with_merges(tokenizer), old_ids, new_ids),
        vocabulary=_only(tokenizer.vocabulary, old_ids),
        template=Template(before, after),
        details=details,
    )


def _only(vocabulary: Vocabulary, ids: Ints) -> Vocabulary:
    return Vocabulary(
        vocabulary.tokens.take(ids),
        vocabulary.kinds[ids],
        ends_word=vocabulary.ends_word[ids],
        continues_word=vocabulary.continues_word[ids],
        names=None if vocabulary.names is None else vocabulary.names.take(ids),
    )


def _renumbered_model(model: Bpe, old_ids: Ints, new_ids: Ints) -> Bpe:
    """Return the model with the new ids.

    `old_ids` has the old id for each new one, and `new_ids` the new id for each old one.
    """

    def renumbered(token: int | None) -> int | None:
        return None if token is None else int(new_ids[token])

    speller = replace(
        model.speller,
        ids=new_ids[model.speller.ids].astype(np.int32),
        byte_ids=new_ids[model.speller.byte_ids].astype(np.int32),
        unknown=renumbered(model.speller.unknown),
        marker=renumbered(model.speller.marker),
    )
    merges = model.merges
    keys = model.lexicon.keys  # added tokens may have ids past these
    return replace(
        model,
        speller=speller,
        unknown=renumbered(model.unknown),
        merges=MergeList.of(new_ids[merges.pairs], new_ids[merges.results], merges.priorities),
        lexicon=Lexicon(keys.take(old_ids[old_ids < len(keys)])),
    )


def _renumbered_post_processor(section: Any, new_id: Callable[[Any], int]) -> Any:
    """Return a copy of this part of a tokenizer.json's "post_processor", with new ids.

    A template lists a special token's ids under "ids". The processors of BERT and RoBERTa have a name and
    an id under "cls" and under "sep".
    """
    if isinstance(section, list):
        return [_renumbered_post_processor(item, new_id) for item in section]
    if not isinstance(section, dict):
        return section
    renumbered = {}
    for key, value in section.items():
        if key == "ids" and isinstance(value, list):
            renumbered[key] = [new_id(token) for token in value]
        elif key in ("cls", "sep") and isinstance(value, list):
            renumbered[key] = value[:1] + [new_id(token) for token in value[1:]]
        else:
            renumbered[key] = _renumbered_post_processor(value, new_id)
    return renumbered
