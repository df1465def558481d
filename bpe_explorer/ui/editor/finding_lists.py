"""These are the full lists that the strip under the editor opens."""

from collections.abc import Callable, Sequence

from bpe_explorer.analysis.text.given_ids import GivenIds
from bpe_explorer.analysis.text.invisible import Invisible
from bpe_explorer.analysis.text.prompt_end import ChangedEnd
from bpe_explorer.analysis.text.written_ids import MASKED
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.ui.widgets.cells import ChipsCell, NumberCell, PhraseCell, TableCell
from bpe_explorer.ui.widgets.full_list import FullList
from bpe_explorer.ui.widgets.table_rows import Column, TableRow

_LONGEST_TEXT = 40
_MOST_CHIPS = 40
_INDEX = Column("Index", "The place among all the pasted ids, counted from 0")


def all_given(pasted: GivenIds) -> FullList:
    def cells_of(row: int) -> TableRow:
        number = pasted.given[row]
        token: TableCell
        if number == MASKED:
            token = PhraseCell("masked")
        elif number in pasted.unknown:
            token = PhraseCell("unknown")
        else:
            token = _chips(pasted.tokenizer, [number])
        remark = "gives other ids" if pasted.differs_at(row) else ""
        return NumberCell(f"{row:,}"), NumberCell(str(number)), token, PhraseCell(remark)

    columns = (
        _INDEX,
        Column("Id", "The id as it was given"),
        Column("Token", "The token that has this id", share=0.6),
        Column("Encoding", "Whether encoding the text gives other ids here", share=0.4),
    )
    return FullList("The ids as they were pasted", columns, len(pasted.given), cells_of, pasted.tokenizer)


def all_differences(pasted: GivenIds) -> FullList:
    tokenizer = pasted.tokenizer

    def cells_of(row: int) -> TableRow:
        each = pasted.differences[row]
        return NumberCell(f"{each.index:,}"), _chips(tokenizer, each.given), _chips(tokenizer, each.canonical)

    columns = (
        _INDEX,
        Column("Given", "The tokens that were pasted", share=0.5),
        Column("Encoded", "The tokens that encoding their text gives", share=0.5),
    )
    return FullList("Where encoding gives other ids", columns, len(pasted.differences), cells_of, tokenizer)


def all_recuts(tokenizer: Tokenizer, recuts: list[ChangedEnd]) -> FullList:
    def cells_of(row: int) -> TableRow:
        recut = recuts[row]
        following = PhraseCell(visible(recut.following, _LONGEST_TEXT))
        return following, _chips(tokenizer, recut.before), _chips(tokenizer, recut.after)

    columns = (
        Column("Followed by", "The text that comes next", share=0.3),
        Column("The end", "The last tokens, as they are now", share=0.3),
        Column("Becomes", "The tokens that take their place", share=0.4),
    )
    return FullList("How more text could change the last tokens", columns, len(recuts), cells_of, tokenizer)


def all_invisible(found: list[Invisible], go_to: Callable[[int], None]) -> FullList:
    def cells_of(row: int) -> TableRow:
        return NumberCell(f"{found[row].count:,}"), PhraseCell(found[row].name)

    def go_to_first(row: int) -> None:
        go_to(found[row].start)

    columns = (
        Column("Count", "How often the text has it"),
        Column("Character", "Its code and its name in Unicode", share=1),
    )
    title = "The invisible characters. Press Enter on one to go to the first place that has it."
    return FullList(title, columns, len(found), cells_of, follow_link=go_to_first)


def _chips(tokenizer: Tokenizer, ids: Sequence[int]) -> ChipsCell:
    return ChipsCell.of(tokenizer, ids[:_MOST_CHIPS])
