"""Counts a corpus as a finished tokenizer cuts it, to count its merges in or to extend it with."""

from dataclasses import replace

from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import Job, Progress
from bpe_explorer.core.piece_counts import PieceCounter
from bpe_explorer.core.survey import count_words, survey
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.corpus.corpus import Corpus, count_pieces, readers_of
from bpe_explorer.project.edits import Counted
from bpe_explorer.project.project import Project

# A pipeline may treat the start of a text apart, or not cut it at all, so each file is taken whole.
MAX_ATTACHED_BYTES = 200_000_000


def attach_corpus(project: Project, corpus: Corpus) -> Job[Project]:
    counted = yield from count_for(project.tokenizer, corpus)
    surveyed = yield from survey(project.tokenizer, counted.pieces, counted.added, counted.size)
    return replace(project, corpus=counted.corpus, survey=surveyed)


def count_for(tokenizer: Tokenizer, corpus: Corpus) -> Job[Counted]:
    if tokenizer.recipe:
        corpus, pieces = yield from count_pieces(corpus, tokenizer.recipe.pre_tokenizer)
        return Counted(corpus, pieces, 0, pieces.total_bytes)
    if corpus.is_count_table:
        raise UserError("Word counts serve only a tokenizer that was trained here. Give this one text.")
    counter, corpus = PieceCounter(), corpus.stamped()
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
    pieces = counter.result()
    if not len(pieces.counts):
        raise UserError(f"{corpus.name} has no words to count.")
    return Counted(replace(corpus, size=size, notes=tuple(notes)), pieces, added, size)
