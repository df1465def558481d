"""A corpus that the user types in the window. A `Draft` is what they see: a text, or a table of counts.

To be trained on and saved, a draft becomes an ordinary `Corpus` that has text but no files. Only its name
tells it from a sample or from pasted text.
"""

from dataclasses import dataclass, replace

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.corpus.pasted_counts import WordRow, looks_like_counts, rows_in
from bpe_explorer.project.corpora import word_table
from bpe_explorer.project.corpora.samples import FIVE_WORDS

# Saved projects hold these two, so they must not change.
TYPED_NAME = "My corpus"
_EDITED_SUFFIX = " (edited)"

MAX_TYPED_BYTES = 100_000  # a larger corpus would take too long to train at each key
TOO_LONG = f"A corpus that is edited here holds up to {byte_size(MAX_TYPED_BYTES)}."
_WORDS_IN_EDITOR = 12
_CHARACTERS_IN_EDITOR = 200


@dataclass(frozen=True)
class Draft:
    """A table has `rows`, and anything else has `text`."""

    name: str = TYPED_NAME
    is_table: bool = False
    text: str = ""
    rows: tuple[WordRow, ...] = ()

    @property
    def has_words(self) -> bool:
        """Whether there is anything to train on."""
        if self.is_table:
            return word_table.has_good_row(self.rows)
        return bool(self.text.strip())

    @property
    def first_words(self) -> str:
        """A line of the draft's first few words, each only once, on which its merges can be watched."""
        words = word_table.counts_of(self.rows) if self.is_table else dict.fromkeys(self.text.split())
        return " ".join(list(words)[:_WORDS_IN_EDITOR])[:_CHARACTERS_IN_EDITOR]

    @property
    def corpus(self) -> Corpus:
        text = word_table.to_csv(self.rows) if self.is_table else self.text
        return Corpus(self.name, text=utf8.to_bytes(text), is_count_table=self.is_table)

    @property
    def fits_in_a_table(self) -> bool:
        """Whether `as_table` loses nothing of this text but its spacing. It would lose a sentence's order."""
        if looks_like_counts(self.text) and rows_in(self.text):
            return True
        counts = word_table.counts_of(word_table.rows_by_counting(self.text))
        return self.text.split() == _written_out(counts).split()

    def as_table(self) -> "Draft":
        """Return the text's words with their counts. A text that is such a table already is read as one."""
        rows = rows_in(self.text) if looks_like_counts(self.text) else []
        return Draft(self.name, is_table=True, rows=tuple(rows or word_table.rows_by_counting(self.text)))

    def as_text(self) -> "Draft":
        """Return the table with each word written as often as it counts. Refuse if that would lose a row."""
        if word_table.faults_in(self.rows):
            raise UserError("Correct or delete the marked rows first, as a text cannot hold them.")
        counts = word_table.counts_of(self.rows)
        size = sum(len(utf8.to_bytes(word + " ")) * count for word, count in counts.items())
        if size > MAX_TYPED_BYTES:
            raise UserError(f"These counts are too large to write out as text. {TOO_LONG}")
        return Draft(self.name, text=_written_out(counts))


def is_typed(corpus: Corpus | None) -> bool:
    if not corpus or corpus.sources:
        return False
    return corpus.name == TYPED_NAME or corpus.name.endswith(_EDITED_SUFFIX)


def draft_of(corpus: Corpus) -> Draft:
    """Return the draft that a typed corpus was made from."""
    text = utf8.to_text(corpus.text)
    if corpus.is_count_table:
        return Draft(corpus.name, is_table=True, rows=word_table.from_csv(text))
    return Draft(corpus.name, text=text)


def editable_copy_of(corpus: Corpus) -> Draft:
    """Return a draft of a sample or of pasted text, under a name that says that it has been edited."""
    if len(corpus.text) > MAX_TYPED_BYTES:
        raise UserError(f"{TOO_LONG} {corpus.name} is {byte_size(len(corpus.text))}.")
    draft = Draft(text=utf8.to_text(corpus.text))
    if corpus.is_count_table or corpus.name == FIVE_WORDS.name:
        draft = draft.as_table()
    return replace(draft, name=corpus.name + _EDITED_SUFFIX)


def _written_out(counts: dict[str, int]) -> str:
    """Return a line for each word, on which it stands as often as it counts."""
    return "\n".join(" ".join([word] * count) for word, count in counts.items())
