"""One tokenizer at every vocabulary size: what more tokens would buy, and what they would cost."""

from PySide6.QtWidgets import QSpinBox

from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.compare.sizes import DEFAULT_WIDTH, MAX_WIDTH, NEXT_TOKENS, Sizes, sizes_of
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.figures.charts import sizes_figure
from bpe_explorer.ui.charts.size_chart import SizeChart
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.entries import RowKind
from bpe_explorer.ui.compare.page import NO_ROWS, ComparePage, TokenizerBox, controls, divided, settled
from bpe_explorer.ui.compare.sheet_view import SheetView
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure
from bpe_explorer.ui.widgets.labels import ElidedLabel

_IN_TABLE = ("file", "tokens", "bytes_per_token", "gain_from_next_1000")


class SizePage(ComparePage):
    uses_files = True

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._asked: object = None
        self._why_none = ""
        self.sizes: Sizes | None = None
        self.tokenizer = TokenizerBox("Tokenizer", 0)
        self.vocabulary_size = settled(QSpinBox(suffix=" tokens", singleStep=100))
        self.model_width = settled(QSpinBox(minimum=1, maximum=MAX_WIDTH, singleStep=256))
        self.chart = SizeChart()
        self.table = SheetView("Each file at the chosen size", coloured="file")
        self.embedding = ElidedLabel()
        self._lay_out()
        self.tokenizer.activated.connect(self.refresh)
        self.chart.size_chosen.connect(self.vocabulary_size.setValue)
        for signal in (
            self.vocabulary_size.valueChanged,
            self.model_width.valueChanged,
            self.table.row_chosen,
        ):
            signal.connect(self._show)
        self.task.cancelled.connect(
            lambda: self._fail(UserError("Cancelled. Choose the tokenizer again to go on."))
        )
        comparison.files.changed.connect(self.refresh_if_shown)

    @property
    def sheet(self) -> Sheet | None:
        """The whole curves."""
        if not self.sizes:
            return None
        return self.sizes.sheet(
            sorted({*self.sizes.landmarks, self.vocabulary_size.value()}), self.model_width.value()
        )

    def choose(self, size: int) -> None:
        """It holds for curves that are still to come."""
        self.vocabulary_size.setMaximum(max(size, self.vocabulary_size.maximum()))
        self.vocabulary_size.setValue(size)

    def offer_figure(self) -> FigureOffer:
        if not self.sizes or not self.sizes.curves:
            raise NoFigure("it needs a tokenizer with merges")
        return FigureOffer(at_once(sizes_figure, self.tokenizer.currentText(), self.sizes, self.chart.chosen))

    def refresh(self) -> None:
        offered = [each for each in self.comparison.tokenizers if each[0].kind is not RowKind.STEP]
        self.tokenizer.offer(
            sorted(
                offered,
                key=lambda each: (
                    not each[1].tokenizer.last_step,
                    each[0].opened is not self.comparison.open_tokenizers.current,
                ),
            )
        )
        if not (current := self.tokenizer.current):
            self.task.drop()
            self._fail(UserError(NO_ROWS))
            return
        (entry, row), files = current, self.comparison.files.ready
        project = self.comparison.project_of(entry.opened)
        assert project
        state = project.family.original if entry.kind is RowKind.ORIGINAL else project
        if files is not None and (asked := (row.tokenizer, state.stats, state.corpus, files)) != self._asked:
            self._asked, self._why_none = asked, "Encoding at every size…"
            self._take(None)
            self.task.run(sizes_of(*asked), self._take, self._fail)

    def _lay_out(self) -> None:
        self.model_width.setValue(DEFAULT_WIDTH)
        self.model_width.setToolTip("The length of each token's embedding")
        self.vocabulary_size.setToolTip("Or drag in the chart")
        self.vocabulary_size.setMinimumWidth(self.fontMetrics().horizontalAdvance("1,000,000 tokens") + 30)
        self.rows.addLayout(
            controls(
                self.tokenizer, "Vocabulary", self.vocabulary_size, "Model width", self.model_width, None
            )
        )
        self.rows.addWidget(divided({self.chart: 6, self.table: 4}), 1)
        self.rows.addWidget(self.embedding)

    def _take(self, sizes: Sizes | None) -> None:
        self.sizes = sizes
        self.vocabulary_size.setEnabled(bool(sizes))
        if sizes:
            low, high = int(sizes.by_step[0]), int(sizes.by_step[-1])
            is_kept = low < self.vocabulary_size.value() <= high
            self.vocabulary_size.setRange(low, high)
            if not is_kept:
                self.vocabulary_size.setValue(high - NEXT_TOKENS if high - NEXT_TOKENS > low else high)
        self._show()

    def _fail(self, error: UserError) -> None:
        self._asked, self._why_none = None, str(error)
        self._take(None)

    def _show(self) -> None:
        self.chart.show_curves(self.sizes, self.table.chosen)
        if not self.sizes:
            self.table.show_sheet(None, {}, self._why_none)
            self.embedding.setText("")
            return
        sheet = self.sizes.sheet([self.vocabulary_size.value()], self.model_width.value())
        held_out = [curve.name for curve in self.sizes.curves if not curve.is_corpus]
        self.table.show_sheet(sheet.only(_IN_TABLE), {name: at for at, name in enumerate(held_out)})
        size, parameters, memory = (
            int(sheet.column(key)[0] or 0) for key in ("vocabulary_size", "parameters", "memory_bytes")
        )
        self.chart.point_at(size)
        self.embedding.setText(
            f"Embedding table: {size:,} × {self.model_width.value():,} = {parameters:,} parameters, "
            f"{byte_size(memory)} at 16 bits each."
            + " The dashed curve is the corpus's."
            * self.sizes.curves[0].is_corpus
        )
