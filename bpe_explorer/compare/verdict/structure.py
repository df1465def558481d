"""The structure of a tokenizer's parts, as plain values. Parts with equal structures do the same to any text.

The reverse does not hold: two patterns can be written differently, and still cut alike. A part of a type that
this file does not know is equal only to itself, so a new kind of stage never passes for the same by mistake.
"""

from dataclasses import fields, is_dataclass, replace

import numpy as np

from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.character_map import CharacterMap
from bpe_explorer.core.pipeline.clusters import RewriteClusters
from bpe_explorer.core.pipeline.finders import Pattern
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.tokens.speller import Speller

# These fields hold words for the user, or a record of training. Encoding reads none of them.
_IDLE_FIELDS = ("meaning", "sought", "merging")


def structure_of(part: object) -> object:
    """Return a value that has all that decides what this part does, and that `==` can compare."""
    match part:
        case tuple():
            return tuple(structure_of(each) for each in part)
        case np.ndarray():
            return part.shape, part.dtype.str, part.tobytes()
        case Lexicon():
            return part.keys.data.tobytes(), structure_of(np.trim_zeros(part.keys.lengths, "b"))
        case CharacterMap():
            return part.blob
        case RewriteClusters():
            return part.rule, part.table
        case Pattern(has_scanner=True):
            return part.pattern
        case MergeList():
            _, ranks = np.unique(part.priorities, return_inverse=True)  # Only their order counts.
            return structure_of((part.pairs, part.results, ranks, part.crosses))
        case Speller():
            # Tables of symbols may be padded to different lengths.
            places = np.nonzero(part.ids != MISSING)
            symbols = structure_of((part.ids.shape[:2], places, part.ids[places]))
            return _structures_of_fields(part) | {"ids": symbols}
    if is_dataclass(part):
        return type(part), _structures_of_fields(part)
    return part


def model_structure(model: Model) -> dict[str, object]:
    """Return the structure of each field that this model reads when it encodes, by the field's name."""
    structures = _structures_of_fields(model) | {"type": type(model)}
    if not model.replays_merges:
        del structures["merges"]
    elif not model.looks_up:
        del structures["lexicon"]
    return structures


def added_structure(pipeline: Pipeline) -> dict[tuple[bool, bytes], AddedToken]:
    """Return the added tokens, by whether each is looked for after the normalisers, and by its text then.

    Of two that are looked for alike, the later one counts.
    """
    # Without normalisers, it makes no difference whether all the tokens are found before them or all after.
    is_one_pass = not pipeline.normalisers and len({token.normalized for token in pipeline.added}) == 1
    tokens = {}
    for token in pipeline.added:
        if token.normalized and not is_one_pass:
            tokens[True, pipeline.normalised_contents.get(token.id, b"")] = token
        else:
            tokens[False, token.content.encode()] = replace(token, normalized=False)
    return tokens


def _structures_of_fields(part: object) -> dict[str, object]:
    assert is_dataclass(part)
    names = [field.name for field in fields(part) if field.name not in _IDLE_FIELDS]
    return {name: structure_of(getattr(part, name)) for name in names}
