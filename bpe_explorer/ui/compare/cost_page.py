"""What the editor's text costs under each row, and where a context would cut it off."""

from dataclasses import replace

from PySide6.QtGui import QResizeEvent

from bpe_explorer.compare.alignment import Alignment, align
from bpe_explorer.compare.pricing import CONTEXT, PRICE, Bill, bills_sheet, read_context, read_price
from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.entries import RowChoice
from bpe_explorer.ui.compare.page import NO_ROWS, ComparePage, controls, divided, ticked
from bpe_explorer.ui.compare.sheet_view import SheetView
from bpe_explorer.ui.editor.cut_offs import CutOffKey
from bpe_explorer.ui.editor.token_editor import TokenEditor
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.widgets.actions import action, button_for
from bpe_explorer.ui.widgets.banner import Banner
from bpe_explorer.ui.widgets.card import Slot
from bpe_explorer.ui.widgets.labels import ElidedLabel

_EDITOR_LINES = 6


class CostPage(ComparePage):
    """While it is out of sight it still keeps the editor's marks up to date."""

    def __init__(self, comparison: Comparison, text: UserText, editor: TokenEditor) -> None:
        super().__init__(comparison)
        self._text = text
        self._editor = editor
        self._entries: list[RowChoice] = []
        self._alignment: Alignment | None = None
        self.bills: list[Bill] = []
        self.editor_slot = Slot()
        self.key = CutOffKey(editor)
        self.table = SheetView("Cost and context", editable=(PRICE.key, CONTEXT.key))
        self.problem = Banner()
        self.template = ticked("Count start and end tokens")
        self.same_for_all = action(self, "Use this row's terms for all", self._copy_terms)
        self._splitter = divided({self.table: 4, self.editor_slot: 6})
        self._is_divided_by_hand = False
        self._lay_out()
        self._splitter.splitterMoved.connect(self._keep_division)
        self.table.typed.connect(self._take_typed)
        self.table.row_chosen.connect(self._show_cut_off)
        self.template.toggled.connect(self._show)
        for signal in (text.edited, text.specials_toggled, comparison.terms_changed):
            signal.connect(self.refresh)
        self.refresh()

    @property
    def sheet(self) -> Sheet | None:
        return self.table.sheet if self.bills else None

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._divide()

    def refresh_if_shown(self) -> None:
        self.refresh()

    def refresh(self) -> None:
        def arrived(alignment: Alignment) -> None:
            self._entries, self._alignment = entries, alignment
            self._show()

        comparison, text = self.comparison, self._text
        entries = [each for each in comparison.shown if self.isVisible() or comparison.terms_of(each).context]
        if entries or self._entries:
            rows = [each.row for each in entries if each.row]
            self.task.run(
                align(rows, text.data, text.recognises_specials, self._alignment),
                arrived,
                self.problem.show_error,
            )
        else:
            self.task.drop()
            self._show()

    def _lay_out(self) -> None:
        hint = ElidedLabel(muted=True)
        hint.setText("Click a price or a context size to type your own. None is built in, as they change.")
        self.template.setToolTip(
            "Those that a tokenizer puts around every text, such as BERT's [CLS] and [SEP]"
        )
        line = controls(hint, button_for(self.same_for_all), self.template)
        line.setStretch(0, 1)
        self.rows.addLayout(line)
        self.rows.addWidget(self.problem)
        self.rows.addWidget(self._splitter, 1)

    def _keep_division(self) -> None:
        self._is_divided_by_hand = True

    def _divide(self) -> None:
        """The table gets room for its rows, as long as the editor keeps a few lines."""
        if not self._is_divided_by_hand:
            room = sum(self._splitter.sizes())
            height = min(self.table.full_height, room - _EDITOR_LINES * self._editor.fontMetrics().height())
            self._splitter.setSizes([max(height, room // 4), room - max(height, room // 4)])

    def _take_typed(self, row: int, key: str, typed: str) -> None:
        entry = self._entries[row]
        terms = self.comparison.terms_of(entry)
        try:
            terms = (
                replace(terms, price=read_price(typed))
                if key == PRICE.key
                else replace(terms, context=read_context(typed))
            )
        except UserError as error:
            self.problem.show_error(error)
        else:
            self.problem.hide()
            self.comparison.set_terms(entry, terms)

    def _copy_terms(self) -> None:
        if self._entries:
            terms = self.comparison.terms_of(self._entries[self.table.chosen or 0])
            for entry in self._entries:
                self.comparison.set_terms(entry, terms)

    def _show(self) -> None:
        splits = self._alignment.splits if self._alignment else ()
        terms = map(self.comparison.terms_of, self._entries)
        self.bills = [
            Bill(split, each, self.template.isChecked()) for split, each in zip(splits, terms, strict=True)
        ]
        self.table.show_sheet(
            bills_sheet(self.bills), self.comparison.colours, NO_ROWS * (not self.comparison.rows)
        )
        self._divide()
        marks: dict[int, list[str]] = {}
        for bill in self.bills:
            if bill.cut_off is not None:
                marks.setdefault(bill.cut_off, []).append(bill.split.row.name)
        named = {
            offset: names[0] + f" and {len(names) - 1} more" * (len(names) > 1)
            for offset, names in marks.items()
        }
        self._editor.mark_cut_offs(self._alignment.text if self._alignment else b"", named)
        self.key.show_names([marks[offset] for offset in sorted(marks)])

    def _show_cut_off(self) -> None:
        chosen = self.table.chosen
        if (
            chosen is not None
            and chosen < len(self.bills)
            and (offset := self.bills[chosen].cut_off) is not None
        ):
            self._editor.place_cursor(offset)
            self._editor.centerCursor()
