"""The stages that rewrite characters by a function: case, accents, and Unicode's normal forms."""

import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import takewhile
from operator import eq
from typing import Literal

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.kernels.characters import INSIDE
from bpe_explorer.core.pipeline import old_unicode
from bpe_explorer.core.pipeline.finders import CharacterFlags, spans_from
from bpe_explorer.core.pipeline.pieces import Pieces, Spans

NormalForm = Literal["NFC", "NFD", "NFKC", "NFKD"]

_CHANGES, _ATTACHES, _LEADS = 1, 2, 4
_CLUSTERS_AT_A_TIME = 2000
# Sorting a run of marks takes the square of its length; Unicode's own stream-safe limit is 30.
_LONGEST_CLUSTER = 1000


class RewriteClusters:
    """A cluster is a character with all that attach to it. `rewrite` sees each distinct one once."""

    def __init__(
        self,
        rule: str,
        rewrite: Callable[[str], str],
        attaches: Callable[[str], object] = lambda character: False,
        leads: Callable[[str], object] = lambda character: False,
    ) -> None:
        self.rule = rule
        self._rewrite = rewrite
        self._flags = CharacterFlags(
            lambda character: (
                _CHANGES * (rewrite(character) != character)
                + _ATTACHES * bool(attaches(character))
                + _LEADS * bool(leads(character))
            )
        )

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        flags = self._flags.by_byte(pieces.data, pieces.ordinary)
        yield None
        matters = flags & (_CHANGES | _ATTACHES | _LEADS) != 0
        if not matters.any():
            return pieces
        opens = flags & (INSIDE | _ATTACHES) == 0
        opens[1:] &= flags[:-1] & _LEADS == 0
        opens[pieces.starts] = opens[pieces.ends] = True
        edges = np.flatnonzero(opens)
        suspects = np.flatnonzero(np.logical_or.reduceat(matters, edges))
        spans, counter = spans_from(pieces, edges[suspects], edges[suspects + 1]), PieceCounter()
        numbers = counter.number(pieces.data, spans.starts, spans.ends)
        distinct = counter.result().pieces
        texts, changed, same = [], [], []
        for first in range(0, len(distinct), _CLUSTERS_AT_A_TIME):
            for cluster in distinct.part(first, min(len(distinct), first + _CLUSTERS_AT_A_TIME)):
                new = self._rewrite(old := utf8.to_text(cluster))
                # What leads it and stays, such as the space before a stray mark, keeps its own place.
                stays = old[: len(list(takewhile(bool, map(eq, old[:-1], new))))]
                texts.append(utf8.to_bytes(new[len(stays) :]))
                changed.append(new != old)
                same.append(len(utf8.to_bytes(stays)))
            yield None
        kept = np.array(changed)[numbers]
        spans = Spans(spans.owners, spans.starts + np.array(same)[numbers], spans.ends)
        return pieces.rewritten(spans[kept], Packed.of(texts), numbers[kept])


@cache
def lower_case() -> RewriteClusters:
    """Letter by letter, so a capital sigma becomes σ even at a word's end."""
    return RewriteClusters("capitals become small letters", str.lower)


@cache
def normal_form(form: NormalForm) -> RewriteClusters:
    known = regex.compile(f"[^{old_unicode.NEWER}]{{1,{_LONGEST_CLUSTER}}}")
    combines = regex.compile(r"[\p{M}\u1160-\u11ff]")
    return RewriteClusters(
        f"the text is put in Unicode's {form}",
        lambda cluster: known.sub(lambda run: unicodedata.normalize(form, run[0]), cluster),
        lambda character: combines.match(unicodedata.normalize("NFKD", character)),
    )
