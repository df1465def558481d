"""Counts a corpus for parity-aware training, in which each source is a language with a parallel text.

The parallel texts say the same, line for line. So their numbers of tokens tell which language costs most.
"""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.piece_counts import Language, PieceCounter, PieceCounts
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.tokens.display import counted, with_repeats_numbered
from bpe_explorer.corpus.corpus import Corpus, CorpusSource, stamp_of
from bpe_explorer.corpus.counting import count_each_source, count_pieces
from bpe_explorer.corpus.documents import Rows
from bpe_explorer.corpus.lines import lines_of
from bpe_explorer.corpus.mixed_up_languages import notes_on_mixed_up
from bpe_explorer.corpus.reader import CorpusReader

_LINES_PER_PAUSE = 2000
_WEIGHTS_NOTE = (
    "Each language chooses its merges by its own counts, so a greater weight does not give it more of them."
)


def count_languages(corpus: Corpus, pre_tokenizer: PreTokenizer) -> Job[tuple[Corpus, PieceCounts]]:
    """Do what `count_pieces` does, and give the counts of each language too."""
    sources = corpus.used_sources
    stamps = tuple(stamp_of(path) for path in corpus.parallel_files)
    yield from check_parallel_texts(corpus)
    parallels = []
    notes: list[str] = []
    for source in sources:
        text, pieces = yield from count_pieces(_parallel_text_of(source, corpus), pre_tokenizer)
        parallels.append(pieces)
        notes += text.notes
    if len({source.weight for source in sources}) > 1:
        notes.append(_WEIGHTS_NOTE)

    corpus, counts = yield from count_each_source(corpus, pre_tokenizer)
    whole = PieceCounter()
    for pieces in counts:
        whole.add(*pieces.pieces.spans, pieces.counts)
        yield None
    languages = tuple(map(Language, language_names(sources), counts, parallels))
    notes += notes_on_mixed_up(languages)
    all_notes = tuple(dict.fromkeys(chain(corpus.notes, notes)))  # A source may be its own parallel text.
    corpus = replace(corpus, notes=all_notes, parallel_stamps=stamps)
    return corpus, replace(whole.result(), languages=languages)


def check_parallel_texts(corpus: Corpus) -> Job[int]:
    """Refuse a corpus whose parallel texts cannot be compared. Return the number of lines that each has."""
    sources = corpus.used_sources
    if len(sources) < 2:
        raise UserError(
            "Parity-aware training needs two or more languages. Give each as a source of its own."
        )
    for source in sources:
        if source.parallel is None:
            raise UserError(
                f"{source.name} has no parallel text. Give each source a file in its language, "
                "with the same sentences as the others' files, line for line."
            )
    first, *others = [_parallel_text_of(source, corpus) for source in sources]
    first_lines = yield from _count_lines(first)
    for other in others:
        lines = yield from _count_lines(other)
        if lines != first_lines:
            raise UserError(
                f"{other.name} has {counted(lines, 'line')} of text and {first.name} has {first_lines:,}. "
                "Parallel files must say the same, line for line."
            )
    return first_lines


def language_names(sources: tuple[CorpusSource, ...]) -> list[str]:
    """Name each language after its source: Hindi.txt.gz is Hindi. Sources of one name go by their folders."""
    names = [_without_suffixes(source) for source in sources]
    if len(set(names)) < len(names):
        # The language is in the folder's name, as in hi/train.txt, or in a suffix, as in train.hi.
        folder_names = [source.path.parent.name for source in sources]
        file_names = [source.name for source in sources]
        for other_names in (folder_names, file_names):
            if len(set(other_names)) == len(sources) and all(other_names):
                return other_names
    return with_repeats_numbered(names)


def _without_suffixes(source: CorpusSource) -> str:
    return source.name.partition(".")[0] or source.name


def _parallel_text_of(source: CorpusSource, corpus: Corpus) -> Corpus:
    """Return a source's parallel text as a corpus of its own. A table has its text in the source's field."""
    assert source.parallel
    if source.parallel.is_dir():
        raise UserError(f"{source.parallel} is a folder. A parallel text is one file.")
    file = CorpusSource(source.parallel, column=source.column, is_plain=source.is_plain)
    text = Corpus("", keeps_line_ends=corpus.keeps_line_ends).with_sources([file])
    return replace(text, name=_with_folder(source.parallel))


def _with_folder(path: Path) -> str:
    """Return a file's name after its folder's, as a parallel text often has the name of another file."""
    return str(Path(path.parent.name, path.name))


def _count_lines(text: Corpus) -> Job[int]:
    """Count the lines that are not blank, or a table's rows."""
    reader = CorpusReader(text)
    yield from reader.list_files()
    count = 0
    for part in reader.parts():
        if isinstance(part, Rows):
            count += len(part.texts)
        elif part is not None:
            for number, line in enumerate(lines_of(part.chunks, text.name)):
                if not line.isspace():
                    count += 1
                if number % _LINES_PER_PAUSE == 0:
                    yield None
        yield None
    return count
