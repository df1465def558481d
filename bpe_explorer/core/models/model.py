"""The interface of a model: the part of a tokenizer that turns each piece of text into tokens.

A new model must set `kind`, `name` and `method`, and write `run`. Every other question here has an answer
that suits a model without merges, so the rest of the program never asks which model it has.

Methods that return a `Job` are generators: they yield now and then, so that they can be cancelled.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed, strides
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.kernels.buffers import spans_view
from bpe_explorer.core.kernels.characters import NEIGHBOURS, Reader
from bpe_explorer.core.kernels.short_encoder import ShortEncoder
from bpe_explorer.core.models.merge_list import NO_MERGES, MergeList
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.core.trace import NEVER, Replay


@dataclass(frozen=True, eq=False)
class ModelRun:
    """What a model made of some pieces. Piece i is the symbols from `bounds[i]` to `bounds[i + 1]`."""

    replay: Replay  # the symbols, and the step at which each gap between two of them closes
    bounds: Ints
    places: Ints  # a row of start and end for each symbol, in the pieces' data; only if they were asked for

    @classmethod
    def of_tokens(cls, pieces: Packed, edges: Ints, ids: Ints) -> "ModelRun":
        """Return the run of a model without merges, whose symbols are its tokens.

        Token i has the id `ids[i]`, and is `pieces.data[edges[i]:edges[i + 1]]`.
        Every piece must start a token.
        """
        bounds = np.searchsorted(edges, pieces.bounds)
        # The rows share their memory, as one token's end is the next one's start.
        places = sliding_window_view(edges, 2) if len(ids) else np.zeros((0, 2), np.int64)
        return cls(Replay.unjoined(ids.astype(np.int32, copy=False), bounds), bounds, places)


class StepHistory(NamedTuple):
    """How some counted pieces fare at each step, from step 0 to the last."""

    tokens: Ints  # how many tokens they are in all
    changes: Flags  # whether any of them splits otherwise than at the step before


class SecondPass(Protocol):
    """Joins whole pieces to each other, after `Model.run` has worked inside each of them."""

    def join_pieces(self, ids: Ints, opens_piece: Flags, opens_text: Ints) -> Job[Replay]:
        """Return a replay whose symbols are these tokens.

        `opens_piece` marks the first token of each piece. `opens_text` lists the first token of each text,
        as nothing may join two texts.
        """


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """What every model can answer. Step 0 is the alphabet, and step k has the first k merges."""

    kind: ClassVar[ModelKind]
    name: ClassVar[str]  # as in "a Word-level tokenizer"
    method: ClassVar[str]  # what it does with a piece, in words that can follow "it"
    unknown_stands_for: ClassVar[str] = "a character outside the alphabet"
    chooses_split_by: ClassVar[str | None] = None  # what picks among a piece's splits, if not its merges

    replays_merges: ClassVar[bool] = False  # it encodes by running its merges, so a trace shows them fire
    is_editable: ClassVar[bool] = False  # its merges can be banned, moved and added to
    traces_every_step: ClassVar[bool] = True  # one trace holds for all steps; otherwise see `at`

    lexicon: Lexicon  # finds a token by its bytes, as they stand in the text after the pipeline
    by_bytes: bool = False  # its symbols are bytes, and not characters
    unknown: int | None = None  # the id of the unknown token
    merges: MergeList = NO_MERGES
    looks_up: bool = False  # a piece that is a token is taken whole, whatever the merges would make of it

    @abstractmethod
    def run(self, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
        """Turn each piece into tokens. The result needs its `places` only if `placed` is true."""

    def ids_of(self, pieces: Packed, step: int) -> Job[tuple[Ints, Ints]]:
        """Return the ids of the pieces at this step, and the bounds of each piece's ids among them."""
        run = yield from self.run(pieces)
        firsts, ids = run.replay.tokens_at(step)
        return ids, np.searchsorted(firsts, run.bounds)

    def short_encoder(self, pattern: str) -> ShortEncoder | None:
        """Return a new kernel that cuts a short text by this scanner and encodes it, if the model has one."""
        return None

    @property
    def second_pass(self) -> SecondPass | None:
        """What joins tokens across the edges of pieces. Only BoundlessBPE has such a pass."""
        return None

    # Questions about steps.

    @property
    def has_steps(self) -> bool:
        """Whether it is made of merges that a person can step through, even if there are none yet."""
        return False

    def at(self, step: int) -> "Model":
        """Return a model whose runs hold for this step. If it `traces_every_step`, that is this one."""
        return self

    @property
    def as_trained(self) -> "Model":
        """The model that leaves a corpus as training left it, step by step. Mostly that is this one."""
        return self

    def history(self, counted: PieceCounts) -> Job[StepHistory]:
        """Return how many tokens these pieces are at each step, leaving out any second pass."""
        joins = np.zeros(len(self.merges) + 1, np.int64)
        symbols = 0
        for first, stop in strides(counted.pieces.bounds):
            run = yield from self.run(counted.pieces.part(first, stop))
            weights = np.repeat(counted.counts[first:stop], np.diff(run.bounds))
            is_joined = run.replay.closes < NEVER
            np.add.at(joins, run.replay.closes[is_joined], weights[is_joined])
            symbols += int(weights.sum())
            yield None
        return StepHistory(tokens=symbols - np.cumsum(joins), changes=joins > 0)

    # Questions about tokens.

    @property
    def alphabet_ids(self) -> Ints:
        """The ids of the symbols that the merges start from. A model without steps has none."""
        return np.zeros(0, np.int32)

    @cached_property
    def entry_steps(self) -> Ints:
        """The step at which each id enters the vocabulary.

        That is the first merge that makes it. A token that no merge makes enters with the ids before it.
        """
        first_steps = self.merges.first_steps(len(self.lexicon.keys))
        return np.where(first_steps > 0, first_steps, np.maximum.accumulate(first_steps))

    def is_unknown(self, ids: Ints) -> Flags:
        """Return which of these ids are the unknown token."""
        if self.unknown is None:  # numpy would compare None with each id in Python
            return np.zeros(len(ids), np.bool_)
        flags: Flags = ids == self.unknown
        return flags

    def origin_of(self, token: Token) -> str | None:
        """Return a few words for the tooltip of an ordinary token that no merge made, if it has any."""
        return None

    # Cutting long pieces shorter, which lets repeated parts of them be encoded once.

    @property
    def may_cut(self) -> bool:
        """Whether a piece's `sections`, each by itself, give exactly the tokens of the whole piece."""
        return False

    @property
    def may_cut_into_words(self) -> bool:
        """Whether `sections` are near enough to the whole piece for counting a corpus's words."""
        return self.may_cut

    def sections(self, data: bytes | NDArray[np.uint8], starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """Cut the pieces between any two characters that no token holds side by side.

        Piece i is `data[starts[i]:ends[i]]`, and the sections are returned in the same way.
        """
        most_sections = int(ends.sum() - starts.sum()) + 1
        new_starts = np.empty(most_sections, np.int64)
        new_ends = np.empty(most_sections, np.int64)
        reader = Reader(*spans_view(data, starts, ends), self.by_bytes)
        count = reader.cut_between_strangers(self._neighbours.data, new_starts.data, new_ends.data)
        return new_starts[:count], new_ends[:count]

    @cached_property
    def _neighbours(self) -> NDArray[np.uint8]:
        """A table of the pairs of characters that stand side by side in some token."""
        seen = np.zeros(NEIGHBOURS, np.uint8)
        Reader(*spans_view(*self.lexicon.keys.spans), self.by_bytes).mark_neighbours(seen.data)
        return seen
