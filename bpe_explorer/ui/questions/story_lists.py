"""The lists of a token's story in full: the words that hold it, and the merges that take it."""

from bpe_explorer.analysis.tokens.story import Career, Story
from bpe_explorer.core.tokens.display import label
from bpe_explorer.ui.widgets.cells import ChipsCell, NumberCell
from bpe_explorer.ui.widgets.full_list import FullList
from bpe_explorer.ui.widgets.table_rows import Column, TableRow
from bpe_explorer.ui.widgets.token_lists import MERGE_COLUMNS, list_of_merges, merge_cells

_MOST_TOKENS_IN_ROW = 60  # This is more than fit, and keeps a very long piece from being read whole.
_WORD_COLUMNS = (
    Column("Count", "What this word adds to the count, in the whole corpus"),
    Column("Word", "The word in its tokens, at the step that makes this token", share=1),
)
_TAKEN_COLUMN = Column("Takes", "How many of the token's occurrences this merge takes")


def all_words(story: Story, career: Career) -> FullList:
    def cells_of(row: int) -> TableRow:
        assert story.corpus
        voter = career.voters[row]
        ids, _ = story.corpus.split_of(voter.piece, story.step, _MOST_TOKENS_IN_ROW)
        labels = tuple(label(story.tokenizer.token(token)) for token in ids)
        marked = frozenset(index for index, token in enumerate(ids) if token == story.token)
        return NumberCell(f"{voter.votes:,}"), ChipsCell(tuple(ids), labels, coloured=marked)

    title = f"The words of the corpus that hold {_quoted(story)}"
    return FullList(title, _WORD_COLUMNS, len(career.voters), cells_of, story.tokenizer)


def all_uses(story: Story) -> FullList:
    """List the merges in their order. With a corpus, each has its count of the token's occurrences."""
    title = f"The merges that use {_quoted(story)}"
    if not story.career:
        return list_of_merges(title, story.tokenizer, story.uses)
    taken_at = dict(story.career.takers)

    def cells_of(row: int) -> TableRow:
        step = int(story.uses[row])
        return *merge_cells(story.tokenizer, step), NumberCell(f"{taken_at.get(step, 0):,}")

    return FullList(title, (*MERGE_COLUMNS, _TAKEN_COLUMN), len(story.uses), cells_of, story.tokenizer)


def all_takers(story: Story, career: Career) -> FullList:
    def cells_of(row: int) -> TableRow:
        step, occurrences = career.takers[row]
        return *merge_cells(story.tokenizer, step), NumberCell(f"{occurrences:,}")

    title = f"The merges that take {_quoted(story)} into a longer token"
    return FullList(title, (*MERGE_COLUMNS, _TAKEN_COLUMN), len(career.takers), cells_of, story.tokenizer)


def _quoted(story: Story) -> str:
    return f"“{label(story.tokenizer.token(story.token))}”"
