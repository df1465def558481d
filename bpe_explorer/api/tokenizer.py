"""This file has the library's `Tokenizer`, which checks a user's arguments and runs each job to its end.

What saves and pickles is imported where it is used, as it would add about 30 ms to every first use.
"""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.analysis.corpus_replay import Evidence, evidence_from
from bpe_explorer.analysis.step.report import checked_merge, report_on_step
from bpe_explorer.analysis.text.invisible import Invisible, invisible_in
from bpe_explorer.analysis.text.prompt_end import ChangedEnd, recuts_of
from bpe_explorer.analysis.text.prompt_trap import judge_end
from bpe_explorer.analysis.text.spellings import spellings_of
from bpe_explorer.analysis.why.explanation import explain
from bpe_explorer.api.arguments import (
    AnyPath,
    as_bytes,
    as_corpus,
    as_path,
    as_strings,
    as_tokens,
    check_optional_strings,
    check_strings,
    optional_whole_number,
    whole_number,
)
from bpe_explorer.api.auditing import Audit, audit_of
from bpe_explorer.api.checking import Check, MergesToCheck, check_merges
from bpe_explorer.api.diffing import Diff, diff_of
from bpe_explorer.api.given_ids import IdsCheck, IdsToCheck, checked_ids
from bpe_explorer.api.lengths import Lengths, lengths_of
from bpe_explorer.api.records import Merge, Token, merge_of, token_of
from bpe_explorer.api.results import Explanation, Split, Step
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.project.edits import AddSpecials, RenameSpecial, SpecialsEdit
from bpe_explorer.project.project import Project


class Tokenizer:
    """A tokenizer from `train` or `load`. It never changes.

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
        """Pickle it as a project file, since its tables point into this process's memory."""
        from bpe_explorer.project.bpex.project_file import write_project

        stream = io.BytesIO()
        finish(write_project(self._project, stream))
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
        ids = np.flatnonzero(self._inner.vocabulary.kinds != TokenKind.GAP).tolist()
        return {token_id: token_of(self._project, token_id) for token_id in ids}

    @cached_property
    def merges(self) -> Sequence[Merge]:
        """The merges in order, so `merges[0]` is step 1."""
        return tuple(merge_of(self._project, step) for step in range(1, self.last_step + 1))

    def encode(
        self, text: str | bytes, *, step: int | None = None, specials: bool = False, template: bool = False
    ) -> NDArray[np.int32]:
        """Return the ids of a text. `template` adds the tokens that the tokenizer puts around one."""
        data = as_bytes(text)
        if step is not None:
            step = self._step(step)
        return self._inner.encode(data, step=step, specials=specials, template=template)

    def encode_batch(
        self,
        texts: Iterable[str | bytes],
        *,
        step: int | None = None,
        specials: bool = False,
        template: bool = False,
    ) -> list[NDArray[np.int32]]:
        """Return what `encode` gives for each text. For many short texts, this is faster."""
        if isinstance(texts, str | bytes):
            raise TypeError("encode_batch takes several texts. For one, use encode.")
        ids_by_text = self._inner.encode_each([as_bytes(text) for text in texts], self._step(step), specials)
        if template:
            return [self._inner.template.around(ids) for ids in ids_by_text]
        return ids_by_text

    def lengths(
        self,
        path: str | os.PathLike[str],
        *,
        column: str | Iterable[str] | None = None,
        context: int | None = None,
        specials: bool = False,
        template: bool = False,
    ) -> Lengths:
        """Count the tokens in each row of a data set. Conversations go through the chat template."""
        return lengths_of(self._inner, as_path(path), column, context, specials=specials, template=template)

    def decode(self, ids: Iterable[int]) -> bytes:
        """Return the bytes that these ids stand for, which need not be whole characters."""
        return self._inner.decode(ids)

    def check_ids(self, ids: IdsToCheck) -> IdsCheck:
        """Say where encoding the text of these ids would give others. A `str` is a printed list or tensor."""
        return checked_ids(self._inner, ids)

    @staticmethod
    def invisible(text: str | bytes) -> list[Invisible]:
        """Return each character of a text that is invisible or passes for a space, most frequent first."""
        return finish(invisible_in(as_bytes(text)))

    def recuts(self, prompt: str | bytes, *, specials: bool = False) -> list[ChangedEnd]:
        """Return texts that would change the last tokens of a prompt if they came next, with those tokens."""
        trace = finish(self._inner.trace(as_bytes(prompt), specials))
        return finish(recuts_of(self._inner, trace, self.last_step, specials))

    def end_warning(self, prompt: str | bytes, *, specials: bool = False) -> str | None:
        """Return a warning if the prompt's end is a trap, such as a trailing space, or else None."""
        trace = finish(self._inner.trace(as_bytes(prompt), specials))
        end = finish(judge_end(self._inner, trace, self.last_step, specials))
        return str(end.sentence) if end.trap else None

    def spellings(self, word: str | bytes) -> list[Token]:
        """Return every token that is this word, in any case and with any whitespace around it."""
        return [token_of(self._project, token) for token in finish(spellings_of(self._inner, as_bytes(word)))]

    def split(self, text: str | bytes, *, step: int | None = None, specials: bool = False) -> Split:
        """Return the tokens of a text, each with its place. A notebook shows them in colour."""
        step = self._step(step)
        data = as_bytes(text)
        trace = finish(self._inner.trace(data, specials, step))
        return Split(self._project, trace, step, partial(self.split, data, step=step, specials=specials))

    def explain(self, text: str | bytes, *, step: int | None = None, specials: bool = False) -> Explanation:
        """Say which merges fire in a text, and why each boundary is there. A notebook shows the diagram."""
        step = self._step(step)
        data = as_bytes(text)
        trace = finish(self._inner.trace(data, specials, step))
        explainer = explainer_for(self._inner, trace, self._evidence, self._project.original.tokenizer)
        explained = finish(explain(explainer, 0, len(trace.symbols), step))
        remake = partial(self.explain, data, step=step, specials=specials)
        return Explanation(self._project, explained, step, remake)

    def step(self, step: int, *, top: int = 10) -> Step:
        """Show merge number `step`: the pairs counted, why one won, and what it replaced.

        `top` is how many of the leading pairs to list, and 0 lists them all. A notebook shows the figure.
        """
        step = checked_merge(self._inner, whole_number("step", step))
        if whole_number("top", top) < 0:
            raise UserError(f"top cannot be {top}. Give a number of pairs, or 0 for all of them.")
        report = None
        if self._evidence:
            report = finish(report_on_step(self._evidence.corpus, step, top or None))
        return Step(self._project, step, report, partial(self.step, step, top=top))

    def check(self, merges: MergesToCheck) -> Check:
        """Find the first wrong step in your own merges, by this tokenizer's corpus and settings.

        `merges` is a list or a dict of pairs, the text of a list, or the `Path` of a file that holds one.
        """
        return check_merges(self._project, merges)

    def audit(self, *files: str | os.PathLike[str]) -> Audit:
        """Check for lost text, odd tokens and a bad fit to the model. The round trip also tries `files`."""
        return audit_of(self._project, [as_path(file) for file in files])

    def diff(self, other: "Tokenizer", *, texts: Iterable[str | bytes] = ()) -> Diff:
        """Say whether `other` gives the same ids, or find a text that differs. `texts` are tried too."""
        if not isinstance(other, Tokenizer):
            raise TypeError(f"diff takes a Tokenizer, not {type(other).__name__}. Open a file with load.")
        return diff_of(self._inner, other._inner, texts)

    def prune(
        self,
        files: AnyPath | Iterable[AnyPath] = (),
        *,
        text: str | bytes | None = None,
        vocab_size: int,
        pins: str | Iterable[str | int] = (),
        column: str | None = None,
        encoding: str | None = None,
    ) -> "Tokenizer":
        """Return a tokenizer with only the `vocab_size` tokens that the files, or else `text`, use most.

        `pins` are the texts or ids of tokens that must stay. Ids are kept, until `save` exports it.
        """
        from bpe_explorer.compare.pruned_chat import warnings_on_chat
        from bpe_explorer.project.forking.pruning import pinned_ids, prune_for, pruning_outcome

        size = whole_number("vocab_size", vocab_size)
        corpus = as_corpus(files, text, column, encoding, verb="prune for")
        pinned = pinned_ids(self._inner, as_tokens("pins", pins))
        pruned = finish(prune_for(self._project, corpus, size, pinned))
        advice = "prune again with them as pins"
        on_chat = finish(warnings_on_chat(self._inner, pruned.project.tokenizer, advice))
        assert pruned.project.corpus
        return Tokenizer(pruned.project, (*pruned.project.corpus.notes, pruning_outcome(pruned), *on_chat))

    def extend(
        self,
        files: AnyPath | Iterable[AnyPath] = (),
        *,
        text: str | bytes | None = None,
        vocab_size: int | None = None,
        merges: int | None = None,
        add_characters: bool = False,
        ties: str | None = None,
        min_count: int = Settings.min_count,
        max_token_bytes: int | None = None,
        whole_characters: bool = False,
        column: str | None = None,
        encoding: str | None = None,
    ) -> "Tokenizer":
        """Return a tokenizer that has learned `merges` more from the files or `text`, or up to `vocab_size`.

        `add_characters` first gives a token to each character that would be fallback bytes.
        """
        from bpe_explorer.project.forking.extension import extend, extension_outcome

        if (vocab_size is None) == (merges is None):
            raise UserError("Say how far to extend it: give either merges, or vocab_size for the new total.")
        check_optional_strings(ties=ties)
        if ties is None and self._project.training:
            ties = self._project.training.settings.ties
        settings = Settings.of(
            ties=ties,
            vocabulary_size=self.vocab_size if vocab_size is None else whole_number("vocab_size", vocab_size),
            merges=optional_whole_number("merges", merges),
            min_count=whole_number("min_count", min_count),
            max_token_bytes=optional_whole_number("max_token_bytes", max_token_bytes),
            whole_characters=bool(whole_characters),
        )
        corpus = as_corpus(files, text, column, encoding, verb="learn from")
        advice = "" if add_characters else "give add_characters=True"
        extended = finish(extend(self._project, corpus, settings, bool(add_characters), advice))
        assert extended.corpus
        outcome = extension_outcome(self._inner, extended, settings, advice)
        return Tokenizer(extended, (*extended.corpus.notes, *outcome))

    def add_special_tokens(self, names: str | Iterable[str]) -> "Tokenizer":
        """Return a tokenizer that also has these special tokens, with ids after the highest."""
        return self._with_specials(AddSpecials(tuple(as_strings("names", names))))

    def rename_special_token(self, old: str, new: str) -> "Tokenizer":
        """Return a tokenizer in which this token has a new name. Its `notes` say what else was changed."""
        check_strings(old=old, new=new)
        return self._with_specials(RenameSpecial(old, new))

    def save(
        self, path: str | os.PathLike[str], *, format: str | None = None, step: int | None = None
    ) -> tuple[str, ...]:
        """Write a project, or a file for another library, as `format` or else the suffix says.

        Return any remarks on using the file. A format that would give other ids is refused.
        """
        from bpe_explorer.project.files.saving import save, target_for

        path = as_path(path)
        check_optional_strings(format=format)
        if step is not None:
            saves_a_project = target_for(path, format) is None
            if saves_a_project:
                raise UserError("A project keeps every merge, so step is for the other formats.")
            step = self._step(step)
        return finish(save(self._project, path, format, step))

    def _with_specials(self, change: SpecialsEdit) -> "Tokenizer":
        from bpe_explorer.project.forking.specials import change_specials

        changed = finish(change_specials(self._project, change))
        return Tokenizer(changed.project, changed.notes)

    def _step(self, step: int | None) -> int:
        """Return the step that the user asked for, which must exist, or else the last."""
        return self._inner.checked_step(optional_whole_number("step", step))

    @cached_property
    def _evidence(self) -> Evidence | None:
        """What explanations need to know of the corpus, or None if there is no corpus."""
        return finish(evidence_from(self._project.stats))


def _unpickled(saved: bytes, notes: tuple[str, ...]) -> Tokenizer:
    """Rebuild a pickled tokenizer. Users' pickles name this function, so it may not be moved or renamed."""
    from bpe_explorer.project.bpex.project_file import read_project

    return Tokenizer(finish(read_project(io.BytesIO(saved), "The pickle")), notes)
