"""The pipeline stages that rewrite characters by a function: case, accents, and Unicode's normal forms.

Such a function cannot always be given one character at a time: NFC makes one "é" of an "e" and the accent
after it. So it is given a *cluster*, which is a character with all those that attach to it. Rewriting
cluster by cluster also records which bytes became which, so that a token can be led back to its text.
"""

import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Literal

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Flags, Ints, Packed, concatenated
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.kernels.characters import INSIDE
from bpe_explorer.core.pipeline import old_unicode
from bpe_explorer.core.pipeline.finders import CharacterFlags
from bpe_explorer.core.pipeline.pieces import Pieces, Spans

NormalForm = Literal["NFC", "NFD", "NFKC", "NFKD"]

# These are the flags of a character. Each of its bytes has them, and all but the first have INSIDE too.
_CHANGES = 1  # the function changes it when it stands alone
_ATTACHES = 2  # it is in the same cluster as the character before it
_LEADS = 4  # it is in the same cluster as the character after it

_CLUSTERS_BETWEEN_PAUSES = 2000
# Sorting a run of marks takes the square of its length; Unicode's own stream-safe limit is 30.
_LONGEST_CLUSTER = 1000


class RewriteClusters:
    """The stage that replaces each cluster with `rewrite(cluster)`.

    `rule` says what that does, in words for the user. `attaches` tells whether a character belongs with the
    one before it, and `leads` whether it belongs with the one after. By default each stands alone.

    >>> from bpe_explorer.core.base.job import finish
    >>> stage = RewriteClusters("letters become capitals", str.upper)
    >>> finish(stage.apply(Pieces.of(Packed.of(["Maße".encode()])))).data
    b'MASSE'
    """

    def __init__(
        self,
        rule: str,
        rewrite: Callable[[str], str],
        attaches: Callable[[str], object] = lambda character: False,
        leads: Callable[[str], object] = lambda character: False,
        table: bytes = b"",
    ) -> None:
        def flags_of(character: str) -> int:
            flags = 0
            if rewrite(character) != character:
                flags |= _CHANGES
            if attaches(character):
                flags |= _ATTACHES
            if leads(character):
                flags |= _LEADS
            return flags

        self.rule = rule
        self.table = table  # from a file. Two stages with the same rule and table must do the same.
        self._rewrite = rewrite
        self._flags = CharacterFlags(flags_of)

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        """Rewrite the text, but for its added tokens. This is a generator that pauses now and then.

        Python is slow, so `rewrite` sees only the clusters that might change, and each distinct one once.
        """
        clusters = yield from _flagged_clusters(pieces, self._flags)
        if not len(clusters):
            return pieces

        # Cluster i has the same bytes as the distinct cluster `numbers[i]`.
        counter = PieceCounter()
        numbers = counter.number(pieces.data, clusters.starts, clusters.ends)
        changes, kept_bytes, new_endings = yield from self._rewrite_each(counter.result().pieces)

        is_changed = changes[numbers]
        clusters = clusters[is_changed]
        numbers = numbers[is_changed]
        old_endings = Spans(clusters.owners, clusters.starts + kept_bytes[numbers], clusters.ends)
        return pieces.rewritten(old_endings, new_endings, choices=numbers)

    def _rewrite_each(self, clusters: Packed) -> Job[tuple[Flags, Ints, Packed]]:
        """Return whether each cluster changes, how many bytes at its start stay, and what replaces the rest.

        What stays at the start, such as the space before a stray accent, so keeps its own place in the text.
        """
        changes = []
        kept_bytes = []
        new_endings = []
        for first in range(0, len(clusters), _CLUSTERS_BETWEEN_PAUSES):
            stop = min(len(clusters), first + _CLUSTERS_BETWEEN_PAUSES)
            for cluster in clusters.part(first, stop):
                old = utf8.to_text(cluster)
                new = self._rewrite(old)
                # The last character is always replaced, so that the new ending stands for some text.
                kept = _shared_start(old[:-1], new)
                changes.append(new != old)
                kept_bytes.append(len(utf8.to_bytes(kept)))
                new_endings.append(utf8.to_bytes(new.removeprefix(kept)))
            yield None
        return np.array(changes), np.array(kept_bytes), Packed.of(new_endings)


def _flagged_clusters(pieces: Pieces, character_flags: CharacterFlags) -> Job[Spans]:
    """Return the clusters in which some character has a flag. No other cluster can change."""
    flags = character_flags.by_byte(pieces.data, pieces.ordinary)  # with one more for the end of the data
    yield None
    is_flagged = (flags & (_CHANGES | _ATTACHES | _LEADS)) != 0
    if not is_flagged.any():
        return pieces.spans(starts=np.zeros(0, np.int64), ends=np.zeros(0, np.int64))

    starts_cluster = (flags & (INSIDE | _ATTACHES)) == 0
    starts_cluster[1:] &= (flags[:-1] & _LEADS) == 0
    # No cluster reaches over the edge of a piece.
    starts_cluster[pieces.starts] = True
    starts_cluster[pieces.ends] = True

    # A list of all the clusters would take eight times the text's memory, so this goes a stride at a time.
    starts = []
    ends = []
    first = 0
    while first < len(pieces.data):
        stop = min(first + STRIDE, len(pieces.data))
        stop += int(starts_cluster[stop:].argmax())  # on to the end of that cluster
        edges = np.flatnonzero(starts_cluster[first : stop + 1])
        # `reduceat` takes the "or" of the bytes from each edge to the next.
        flagged = np.flatnonzero(np.logical_or.reduceat(is_flagged[first:stop], edges[:-1]))
        starts.append(first + edges[flagged])
        ends.append(first + edges[flagged + 1])
        first = stop
    return pieces.spans(concatenated(starts), concatenated(ends))


def _shared_start(one: str, other: str) -> str:
    """Return the longest text with which both start."""
    length = 0
    for character, other_character in zip(one, other, strict=False):
        if character != other_character:
            break
        length += 1
    return one[:length]


@cache
def lower_case() -> RewriteClusters:
    """Return the stage that makes capitals small.

    It goes letter by letter, so a capital sigma becomes σ even at a word's end.
    """
    return RewriteClusters("capitals become small letters", str.lower)


@cache
def normal_form(form: NormalForm) -> RewriteClusters:
    """Return the stage that puts text in this normal form, as Hugging Face does.

    Hugging Face has an older Unicode than Python, so the characters that are newer stay as they are.
    """
    known_characters = regex.compile(f"[^{old_unicode.NEWER}]{{1,{_LONGEST_CLUSTER}}}")
    # These are the marks, such as accents, and the vowels and final consonants of a Korean syllable.
    combining_character = regex.compile(r"[\p{M}\u1160-\u11ff]")

    def rewrite(cluster: str) -> str:
        return known_characters.sub(lambda run: unicodedata.normalize(form, run.group()), cluster)

    def attaches(character: str) -> bool:
        return combining_character.match(unicodedata.normalize("NFKD", character)) is not None

    return RewriteClusters(f"the text is put in Unicode's {form}", rewrite, attaches=attaches)
