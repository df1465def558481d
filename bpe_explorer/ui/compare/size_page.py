"""Compare's Size page shows one tokenizer at every vocabulary size: what more tokens would save and cost.

The chart has a curve for each held-out file, and one for the tokenizer's corpus. The table under it reads
each curve at the size that the user has chosen.
"""

from PySide6.QtWidgets import QSpinBox

from bpe_explorer.compare.sheet import BYTES_PER_TOKEN, FILE, TOKENS, Sheet
from bpe_explorer.compare.sizes import DEFAULT_WIDTH, MAX_WIDTH, NEXT_TOKENS, Sizes, sizes_of
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.figures.charts import sizes_figure
from bpe_explorer.ui.charts.size_chart import SizeChart
from bpe_explorer.ui.compare.comparison import Comparison, TickedTokenizer
from bpe_explorer.ui.compare.controls import SPARE_ROOM, line_of, number_box, splitter_of
from bpe_explorer.ui.compare.page import NO_ROWS, ComparePage
from bpe_explorer.ui.compare.row_choice import RowKind
from bpe_explorer.ui.compare.sheet_view import SheetView
from bpe_explorer.ui.compare.tokenizer_box import TokenizerBox
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import ElidedLabel

_TABLE_KEYS = (FILE.key, TOKENS.key, BYTES_PER_TOKEN.key, "gain_from_next_1000")


class SizePage(ComparePage):
    """The box `vocabulary_size` holds the chosen size. The chart and the table follow it."""

    uses_files = True

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self.sizes: Sizes | None = None  # the curves
        self._why_no_curves = ""
        self._last_asked: object = None  # the arguments of the last job; None if it did not finish

        self.tokenizer = TokenizerBox("Tokenizer", default_index=0)
        self.vocabulary_size = number_box(QSpinBox(suffix=" tokens", singleStep=100))
        self.model_width = number_box(QSpinBox(minimum=1, maximum=MAX_WIDTH, singleStep=256))
        self.chart = SizeChart()
        self.table = SheetView("Each file at the chosen size", coloured_key=FILE.key)
        self.embedding = ElidedLabel()
        self._lay_out()

        self.tokenizer.activated.connect(self.refresh)
        self.chart.x_chosen.connect(self.vocabulary_size.setValue)
        self.vocabulary_size.valueChanged.connect(self._show)
        self.model_width.valueChanged.connect(self._show)
        self.table.row_chosen.connect(self._show)
        self.task.cancelled.connect(lambda: self._give_up("Cancelled. Choose the tokenizer again to go on."))
        comparison.files.changed.connect(self.refresh_if_shown)

    def _lay_out(self) -> None:
        self.model_width.setValue(DEFAULT_WIDTH)
        self.model_width.setToolTip("The model's width: how many numbers it keeps for each token")
        self.vocabulary_size.setToolTip(
            "The vocabulary's size, in tokens. You can also drag the chart's cursor."
        )
        theme.keep_fitted(
            self,
            lambda: self.vocabulary_size.setMinimumWidth(
                self.fontMetrics().horizontalAdvance("1,000,000 tokens") + 30
            ),
        )
        numbers = ("Vocabulary", self.vocabulary_size, "Model width", self.model_width)
        self.body.addLayout(line_of(self.tokenizer, *numbers, SPARE_ROOM))
        self.body.addWidget(splitter_of({self.chart: 6, self.table: 4}), stretch=1)
        self.body.addWidget(self.embedding)

    @property
    def sheet(self) -> Sheet | None:
        """The export has round sizes along the whole curves, as well as the chosen size."""
        if not self.sizes:
            return None
        listed_sizes = sorted({*self.sizes.landmarks, self.vocabulary_size.value()})
        return self.sizes.sheet(listed_sizes, self.model_width.value())

    def choose(self, size: int) -> None:
        """Choose a vocabulary size, even one that only the curves still to come will reach."""
        self.vocabulary_size.setMaximum(max(size, self.vocabulary_size.maximum()))
        self.vocabulary_size.setValue(size)

    def offer_figure(self) -> FigureOffer:
        zoom = self.chart.zoom
        if not zoom or not zoom.whole.curves:
            raise NoFigure("it needs a tokenizer with merges")
        return FigureOffer(at_once(sizes_figure, self.tokenizer.currentText(), zoom, self.chart.chosen))

    # Working out the curves.

    def refresh(self) -> None:
        self.tokenizer.offer(self._tokenizers_to_offer())
        current = self.tokenizer.current
        if not current:
            self.task.drop()
            self._give_up(NO_ROWS)
            return
        files = self.comparison.files.read()
        if files is None:  # This is called again when they have been read.
            return
        project = self.comparison.project_of(current.choice.opened)
        assert project
        trained = project.family.original if current.choice.kind is RowKind.ORIGINAL else project
        arguments = (current.row.tokenizer, trained.stats, trained.corpus, files)
        if arguments != self._last_asked:
            self._last_asked = arguments
            self._why_no_curves = "Encoding at every size…"
            self._take_curves(None)
            self.task.run(sizes_of(*arguments), self._take_curves, self._show_error)

    def _tokenizers_to_offer(self) -> list[TickedTokenizer]:
        """Return those with merges first, and then the window's current one before the others."""

        def rank(ticked: TickedTokenizer) -> tuple[bool, bool]:
            has_merges = ticked.row.tokenizer.last_step > 0
            is_current = ticked.choice.opened is self.comparison.open_tokenizers.current
            return has_merges, is_current

        # A row at another step would have the same curves as its tokenizer.
        offered = [ticked for ticked in self.comparison.tokenizers if ticked.choice.kind is not RowKind.STEP]
        return sorted(offered, key=rank, reverse=True)

    def _take_curves(self, sizes: Sizes | None) -> None:
        self.sizes = sizes
        self.vocabulary_size.setEnabled(sizes is not None)
        if sizes:
            still_fits = sizes.smallest < self.vocabulary_size.value() <= sizes.largest
            self.vocabulary_size.setRange(sizes.smallest, sizes.largest)
            if not still_fits:
                self.vocabulary_size.setValue(_default_size(sizes))
        self._show()

    def _show_error(self, error: UserError) -> None:
        self._give_up(str(error))

    def _give_up(self, why: str) -> None:
        self._last_asked = None
        self._why_no_curves = why
        self._take_curves(None)

    # Showing them.

    def _show(self) -> None:
        self.chart.show_curves(self.sizes, bold_curve=self.table.chosen, why_none=self._why_no_curves)
        if not self.sizes:
            self.table.show_sheet(None, colours={}, placeholder=self._why_no_curves)
            self.embedding.setText("")
            return
        width = self.model_width.value()
        sheet = self.sizes.sheet([self.vocabulary_size.value()], width)
        file_names = [curve.name for curve in self.sizes.curves if not curve.is_corpus]
        colours = {name: number for number, name in enumerate(file_names)}
        self.table.show_sheet(sheet.only(_TABLE_KEYS), colours)

        size = _shared_number(sheet, "vocabulary_size")
        parameters = _shared_number(sheet, "parameters")
        memory = byte_size(_shared_number(sheet, "memory_bytes"))
        self.chart.move_cursor(size)
        text = f"Embedding table: {size:,} × {width:,} = {parameters:,} parameters, {memory} at 16 bits each."
        self.embedding.setText(text)


def _default_size(sizes: Sizes) -> int:
    """Return the largest size at which the table can say what 1,000 more tokens save, or else the largest."""
    size = sizes.largest - NEXT_TOKENS
    return size if size > sizes.smallest else sizes.largest


def _shared_number(sheet: Sheet, key: str) -> int:
    """Return the number in a column that is the same for every file."""
    return int(sheet.column(key)[0] or 0)
