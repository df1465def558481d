"""Gives an opened tokenizer a corpus, to count its merges in."""

from dataclasses import replace

from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import Job, Progress
from bpe_explorer.core.piece_counts import PieceCounter
from bpe_explorer.core.survey import count_words, survey
from bpe_explorer.corpus.corpus import Corpus, readers_of
from bpe_explorer.project.project import Project

# A pipeline may treat the start of a text apart, or not cut it at all, so each file is taken whole.
MAX_ATTACHED_BYTES = 200_000_000


def attach_corpus(project: Project, corpus: Corpus) -> Job[Project]:
    tokenizer, counter = project.tokenizer, PieceCounter()
    added, size, notes = 0, 0, []
    for number, reader in enumerate(readers_of(corpus)):
        chunks = []
        for chunk in reader.chunks():
            chunks.append(chunk)
            if reader.size > MAX_ATTACHED_BYTES:
                raise UserError(
                    f"An attached file may hold up to {MAX_ATTACHED_BYTES // 10**6} MB of text. "
                    "Attach a part of it, or several smaller files."
                )
            yield Progress("Reading", number / max(1, len(corpus.paths)))
        prepared = yield from tokenizer.pipeline.prepare(b"".join(chunks), specials=True)
        yield from count_words(tokenizer.model, prepared, counter)
        added += len(prepared) - len(prepared.ordinary)
        size += sum(map(len, chunks))
        notes += reader.notes
    counted = counter.result()
    if not len(counted.counts):
        raise UserError(f"{corpus.name} has no words to count.")
    surveyed = yield from survey(tokenizer, counted, added, size)
    return replace(project, corpus=replace(corpus, size=size, notes=tuple(notes)), survey=surveyed)
