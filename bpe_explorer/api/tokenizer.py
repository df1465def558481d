"""The library's tokenizer."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.api.arguments import as_bytes, whole_number
from bpe_explorer.api.records import Merge, Token, merge_of, token_of
from bpe_explorer.api.results import Explanation, Split
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.project.project import Project

if TYPE_CHECKING:
    from bpe_explorer.analysis.corpus_replay import Evidence


class Tokenizer:
    """Made by `train` or `load`, and never changed.

    Where a method takes them, `step` uses only the first so many merges, and `specials` recognises special
    tokens in the text, which are otherwise ordinary characters.
    """

    def __init__(self, project: Project, notes: tuple[str, ...]) -> None:
        self._project = project
        self._inner = project.tokenizer
        self._notes = notes

    def __repr__(self) -> str:
        sizes = f"{counted(self.vocab_size, 'token')}, {counted(self.last_step, 'merge')}"
        return f"<Tokenizer {self._project.name!r}: {self._inner.model.name}, {sizes}>"

    def __reduce__(self) -> tuple[object, ...]:
        """It is pickled as a project, as its tables point into this process's memory."""
        from bpe_explorer.project.bpex.project_file import write_project

        finish(write_project(self._project, stream := io.BytesIO()))
        return _unpickled, (stream.getvalue(), self._notes)

    @property
    def vocab_size(self) -> int:
        """The number of tokens. Where ids have gaps, the highest id is more than that."""
        return self._inner.size

    @property
    def last_step(self) -> int:
        """The number of merges."""
        return self._inner.last_step

    @property
    def notes(self) -> tuple[str, ...]:
        """What the commands would have remarked on its files or its training."""
        return self._notes

    @cached_property
    def tokens(self) -> Mapping[int, Token]:
        """The vocabulary, by id."""
        ids = np.flatnonzero(self._inner.vocabulary.kinds).tolist()
        return {token_id: token_of(self._project, token_id) for token_id in ids}

    @cached_property
    def merges(self) -> Sequence[Merge]:
        """In order: `merges[0]` is step 1."""
        return tuple(merge_of(self._project, step) for step in range(1, self.last_step + 1))

    def encode(
        self, text: str | bytes, *, step: int | None = None, specials: bool = False, template: bool = False
    ) -> NDArray[np.int32]:
        """The ids of a text. `template` adds the tokens that the tokenizer puts around one."""
        return self._inner.encode(as_bytes(text), step=self._step(step), specials=specials, template=template)

    def encode_batch(
        self,
        texts: Iterable[str | bytes],
        *,
        step: int | None = None,
        specials: bool = False,
        template: bool = False,
    ) -> list[NDArray[np.int32]]:
        """What `encode` gives for each text, and many times faster where they are short."""
        if isinstance(texts, str | bytes):
            raise TypeError("encode_batch takes several texts. For one, use encode.")
        each = self._inner.encode_each(list(map(as_bytes, texts)), self._step(step), specials)
        return list(map(self._inner.template.around, each)) if template else each

    def decode(self, ids: Iterable[int]) -> bytes:
        """The bytes that ids stand for, which need not be whole characters."""
        return self._inner.decode(ids)

    def split(self, text: str | bytes, *, step: int | None = None, specials: bool = False) -> Split:
        """The tokens of a text, each with its place. A notebook shows them in colour."""
        step = self._step(step)
        return Split(self._project, finish(self._inner.trace(as_bytes(text), specials, step)), step)

    def explain(self, text: str | bytes, *, step: int | None = None, specials: bool = False) -> Explanation:
        """Which merges fire in a text, and why each boundary is there. A notebook shows the diagram."""
        from bpe_explorer.analysis.why.explanation import explain
        from bpe_explorer.model_table.table import explainer_for

        step = self._step(step)
        trace = finish(self._inner.trace(as_bytes(text), specials, step))
        word = finish(explain(explainer_for(self._inner, trace, self._evidence), 0, len(trace.symbols), step))
        return Explanation(self._project, word, step)

    def save(
        self, path: str | os.PathLike[str], *, format: str | None = None, step: int | None = None
    ) -> tuple[str, ...]:
        """Write a project, or a file for another library, as `format` or else the suffix says.

        It gives any remarks on using the file. A format that would give other ids is refused.
        """
        from bpe_explorer.project.files.saving import save, target_for

        if step is not None and not target_for(Path(path), format):
            raise UserError("A project keeps every merge, so step is for the other formats.")
        return finish(save(self._project, Path(path), format, None if step is None else self._step(step)))

    def _step(self, step: int | None) -> int:
        return self._inner.checked_step(None if step is None else whole_number("step", step))

    @cached_property
    def _evidence(self) -> "Evidence | None":
        from bpe_explorer.analysis.corpus_replay import gather_evidence, replay_corpus

        stats = self._project.stats
        return finish(gather_evidence(finish(replay_corpus(stats)))) if stats else None


def _unpickled(saved: bytes, notes: tuple[str, ...]) -> Tokenizer:
    from bpe_explorer.project.bpex.project_file import read_project

    return Tokenizer(finish(read_project(io.BytesIO(saved), "The pickle")), notes)
