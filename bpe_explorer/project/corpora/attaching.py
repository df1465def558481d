"""Counts a corpus as a finished tokenizer cuts it, to count its merges in or to extend it with."""

from dataclasses import replace

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.corpus_stats import count_words, measure_corpus
from bpe_explorer.corpus.corpus import ChoiceNeeded, Corpus
from bpe_explorer.corpus.counting import count_pieces
from bpe_explorer.corpus.reader import CorpusReader, Rows, Text
from bpe_explorer.project.edits import CountedCorpus
from bpe_explorer.project.project import Project

# A pipeline may treat the start of a text apart, or not cut it at all, so each document is taken whole.
MAX_ATTACHED_BYTES = 200_000_000


def attach_corpus(project: Project, corpus: Corpus) -> Job[Project]:
    counted = yield from count_for(project.tokenizer, corpus)
    surveyed = yield from measure_corpus(project.tokenizer, counted.pieces, counted.added, counted.size)
    return replace(project, corpus=counted.corpus, stats=surveyed)


def count_for(tokenizer: Tokenizer, corpus: Corpus) -> Job[CountedCorpus]:
    if tokenizer.recipe:
        corpus, pieces = yield from count_pieces(corpus, tokenizer.recipe.pre_tokenizer)
        return CountedCorpus(corpus, pieces, 0, pieces.total_bytes)
    if corpus.is_count_table:
        raise UserError("Word counts serve only a tokenizer that was trained here. Give this one text.")
    reader, counter, added, size = CorpusReader(corpus), PieceCounter(), 0, 0
    yield from reader.list_files()
    for part in filter(None, reader.parts()):
        texts = Packed.of(part.texts) if isinstance(part, Rows) else (yield from _whole(part, reader))
        prepared = yield from tokenizer.pipeline.prepare_each(texts, specials=True)
        yield from count_words(tokenizer.model, prepared, counter, part.weight)
        added += part.weight * (len(prepared) - len(prepared.ordinary))
        size += part.weight * len(texts.data)
        yield reader.progress
    pieces = counter.result()
    if not len(pieces.counts):
        raise UserError(f"{corpus.name} has no words to count.")
    return CountedCorpus(reader.as_read(), pieces, added, size)


def _whole(text: Text, reader: CorpusReader) -> Job[Packed]:
    chunks, start = [], reader.size
    for chunk in text.chunks:
        chunks.append(chunk)
        if reader.size - start > MAX_ATTACHED_BYTES:
            most = MAX_ATTACHED_BYTES // 10**6
            raise ChoiceNeeded(
                f"{text.name} is over {most} MB, the most that an opened tokenizer takes as one document. "
                "Take a sample of it, or cut it into several files.",
                f"For that, add --sample {most // 2}",
                sample=most // 2 * 10**6,
            )
        yield reader.progress
    return Packed.of([b"".join(chunks)])
