"""Counts a corpus as a finished tokenizer cuts it: to see how its merges fare there, or to learn more."""

from dataclasses import replace

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.training.corpus_stats import CutCorpus, add_word_counts, measure_corpus
from bpe_explorer.corpus.corpus import ChoiceNeeded, Corpus
from bpe_explorer.corpus.counting import count_pieces
from bpe_explorer.corpus.documents import Rows, Text
from bpe_explorer.corpus.reader import CorpusReader
from bpe_explorer.project.edits import CountedCorpus
from bpe_explorer.project.forks import Snapshot
from bpe_explorer.project.project import Project

# A pipeline may treat the start of a text apart, or not cut it at all, so each document is taken whole.
MAX_ATTACHED_BYTES = 200_000_000
_MEGABYTE = 10**6


def attach_corpus(project: Project, corpus: Corpus) -> Job[Project]:
    """Give the project's original, which must be on show, this corpus in place of any that it had."""
    counted = yield from count_for(project.tokenizer, corpus)
    stats = yield from measure_corpus(project.tokenizer, counted.cut)
    return project.with_original(Snapshot(project.tokenizer, counted.corpus, stats))


def count_for(tokenizer: Tokenizer, corpus: Corpus) -> Job[CountedCorpus]:
    """Read a corpus, and count the pieces that this tokenizer cuts it into."""
    if tokenizer.recipe:  # then the corpus can stream by, as it does for training
        # A fork may have changed the special tokens, and only training uses the word pattern.
        specials = tuple(token.content for token in tokenizer.pipeline.added)
        pre_tokenizer = replace(tokenizer.recipe.pre_tokenizer, specials=specials, word_pattern=None)
        corpus, pieces = yield from count_pieces(corpus, pre_tokenizer)
        return CountedCorpus(corpus, CutCorpus.of(pieces))
    if corpus.is_count_table:
        raise UserError(
            "Only a tokenizer that was trained here can use word counts. Attach running text to this one."
        )

    reader = CorpusReader(corpus)
    counter = PieceCounter()
    added_tokens = 0
    size = 0
    yield from reader.list_files()
    for part in reader.parts():
        if part is None:
            continue
        if isinstance(part, Rows):
            texts = Packed.of(part.texts)
        else:
            texts = Packed.of([(yield from _read_whole(part, reader))])
        prepared = yield from tokenizer.pipeline.prepare_each(texts, specials=True)
        yield from add_word_counts(tokenizer.model, prepared, counter, part.weight)
        added_tokens += part.weight * (len(prepared) - len(prepared.ordinary))
        size += part.weight * len(texts.data)
        yield reader.progress
    pieces = counter.result()
    if not len(pieces.counts):
        raise UserError(f"{corpus.name} has no words to count.")
    return CountedCorpus(reader.as_read(), CutCorpus(pieces, added_tokens, size))


def _read_whole(text: Text, reader: CorpusReader) -> Job[bytes]:
    """Return all of one document, unless it is too large to hold."""
    chunks = []
    size_before = reader.size
    for chunk in text.chunks:
        chunks.append(chunk)
        if reader.size - size_before > MAX_ATTACHED_BYTES:
            most_megabytes = MAX_ATTACHED_BYTES // _MEGABYTE
            raise ChoiceNeeded(
                f"{text.name} is over {most_megabytes} MB, the most that an opened tokenizer takes as one "
                "document. Take a sample of it, or cut it into several files.",
                f"For that, add --sample {most_megabytes // 2}",
                sample=most_megabytes // 2 * _MEGABYTE,
            )
        yield reader.progress
    return b"".join(chunks)
