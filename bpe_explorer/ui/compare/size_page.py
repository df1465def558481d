"""Compare's Size page shows tokenizers at every vocabulary size: what more tokens would save and cost.

The chart has either several tokenizers on one text, or one tokenizer on each held-out file and its corpus.
The table under it reads each curve at the size that the user has chosen.
"""

from PySide6.QtWidgets import QComboBox, QSpinBox

from bpe_explorer.compare.sheet import BYTES_PER_TOKEN, FILE, TOKENS, WAY, Sheet
from bpe_explorer.compare.size_overlay import SizeOverlay, overlay_of
from bpe_explorer.compare.sizes import BYTES_PER_PARAMETER, DEFAULT_WIDTH, MAX_WIDTH, NEXT_TOKENS
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import at_once
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.figures.charts import sizes_figure
from bpe_explorer.project.forks import Snapshot
from bpe_explorer.ui.charts.size_chart import SizeChart
from bpe_explorer.ui.compare.comparison import Comparison, TickedTokenizer
from bpe_explorer.ui.compare.controls import (
    SPARE_ROOM,
    line_of,
    number_box,
    splitter_of,
)
from bpe_explorer.ui.compare.page import NO_ROWS, ComparePage
from bpe_explorer.ui.compare.row_choice import RowKind
from bpe_explorer.ui.compare.sheet_view import SheetView
from bpe_explorer.ui.compare.tokenizer_box import TokenizerBox
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.fields import NumberBox, set_width_in_characters
from bpe_explorer.ui.widgets.labels import ElidedLabel, named

_ARROWS_WIDTH = 30  # A spin box needs this many pixels beside its text.
_ALL_TOKENIZERS = "All ticked tokenizers"
_MEASURE_KEYS = (TOKENS.key, BYTES_PER_TOKEN.key, "gain_from_next_1000")


class SizePage(ComparePage):
    """The box `vocabulary_size` holds the chosen size. The chart and the table follow it."""

    uses_files = True

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._every_curve: SizeOverlay | None = None
        self._curves_on_show: SizeOverlay | None = None
        self._picked_text = ""
        self._why_no_curves = ""
        self._last_asked: object = None  # the arguments of the last job; None if it did not finish

        self.tokenizer = TokenizerBox("Tokenizer", default_index=0)
        self.text = named(QComboBox(), "Text")
        self.vocabulary_size = number_box(NumberBox(suffix=" tokens", singleStep=100))
        self.model_width = number_box(QSpinBox(minimum=1, maximum=MAX_WIDTH, singleStep=256))
        self.chart = SizeChart()
        self.table = SheetView("Each curve at the chosen size")
        self.embedding = ElidedLabel()
        self._lay_out()

        self.tokenizer.activated.connect(self.refresh)
        self.text.activated.connect(self._pick_text)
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
        theme.keep_fitted(self, self._fit_size_box)
        self.text.setToolTip("The text on which the tokenizers are measured")
        set_width_in_characters(self.text, 18)
        numbers = ("Vocabulary", self.vocabulary_size, "Model width", self.model_width)
        self.body.addLayout(line_of(self.tokenizer, self.text, *numbers, SPARE_ROOM))
        self.body.addWidget(splitter_of({self.chart: 6, self.table: 4}), stretch=1)
        self.body.addWidget(self.embedding)

    def _fit_size_box(self) -> None:
        text_width = self.fontMetrics().horizontalAdvance("1,000,000 tokens")
        self.vocabulary_size.setMinimumWidth(text_width + _ARROWS_WIDTH)

    @property
    def sheet(self) -> Sheet | None:
        """The export has round sizes along the whole curves, as well as the chosen size."""
        if not self._every_curve:
            return None
        listed_sizes = sorted({*self._every_curve.landmarks, self.vocabulary_size.value()})
        return self._every_curve.sheet(listed_sizes, self.model_width.value())

    def choose(self, size: int) -> None:
        """Choose a vocabulary size, even one that only the curves still to come will reach."""
        self.vocabulary_size.setMaximum(max(size, self.vocabulary_size.maximum()))
        self.vocabulary_size.setValue(size)

    def offer_figure(self) -> FigureOffer:
        zoom = self.chart.zoom
        if not zoom or not zoom.whole.curves:
            raise NoFigure("it needs a tokenizer with merges")
        caption = self.text.currentText() or self.tokenizer.currentText()
        return FigureOffer(at_once(sizes_figure, caption, zoom, self.chart.chosen))

    # Working out the curves.

    def refresh(self) -> None:
        chosen = self._offer_tokenizers()
        if not chosen:
            self.task.drop()
            self._give_up(NO_ROWS)
            return
        files = self.comparison.files.read()
        if files is None:  # This is called again when they have been read.
            return
        arguments = ({ticked.row.name: self._snapshot_of(ticked) for ticked in chosen}, files)
        if arguments != self._last_asked:
            self._last_asked = arguments
            self._why_no_curves = "Encoding at every size…"
            self._take_curves(None)
            self.task.run(overlay_of(*arguments), self._take_curves, self._show_error)

    def _offer_tokenizers(self) -> list[TickedTokenizer]:
        """Fill the box of tokenizers, and return those that are chosen in it.

        Those with merges come first, and among them the window's current one.
        """

        def rank(ticked: TickedTokenizer) -> tuple[bool, bool]:
            has_merges = ticked.row.tokenizer.last_step > 0
            is_current = ticked.choice.opened is self.comparison.open_tokenizers.current
            return has_merges, is_current

        # A row at another step would have the same curves as its tokenizer.
        offered = [ticked for ticked in self.comparison.tokenizers if ticked.choice.kind is not RowKind.STEP]
        with_merges = [ticked for ticked in offered if ticked.row.tokenizer.last_step > 0]
        item_for_all = _ALL_TOKENIZERS if len(with_merges) > 1 else ""
        self.tokenizer.offer(sorted(offered, key=rank, reverse=True), item_for_all)
        return [self.tokenizer.current] if self.tokenizer.current else with_merges

    def _snapshot_of(self, ticked: TickedTokenizer) -> Snapshot:
        project = self.comparison.project_of(ticked.choice.opened)
        assert project
        return project.family.original if ticked.choice.kind is RowKind.ORIGINAL else project.family.snapshot

    def _take_curves(self, overlay: SizeOverlay | None) -> None:
        self._every_curve = overlay
        self.vocabulary_size.setEnabled(overlay is not None)
        self.text.clear()
        if overlay and overlay.has_several:
            self.text.addItems(overlay.text_names)
            self.text.setCurrentText(self._picked_text)
        self.text.setVisible(self.text.count() > 0)
        self._choose_curves_to_show()
        if overlay:
            still_fits = overlay.smallest < self.vocabulary_size.value() <= overlay.largest
            self.vocabulary_size.setRange(overlay.smallest, overlay.largest)
            if not still_fits:
                self.vocabulary_size.setValue(_default_size(overlay))
        self._show()

    def _pick_text(self) -> None:
        self._picked_text = self.text.currentText()
        self._choose_curves_to_show()
        self._show()

    def _choose_curves_to_show(self) -> None:
        """Of several tokenizers, only the curves of one text are shown, as more could not be told apart."""
        self._curves_on_show = self._every_curve
        if self._curves_on_show and self._curves_on_show.has_several:
            self._curves_on_show = self._curves_on_show.on_text(self.text.currentText())

    def _show_error(self, error: UserError) -> None:
        self._give_up(str(error))

    def _give_up(self, why: str) -> None:
        self._last_asked = None
        self._why_no_curves = why
        self._take_curves(None)

    # Showing them.

    def _show(self) -> None:
        overlay = self._curves_on_show
        if not overlay or not overlay.curves:
            why = "Add a file to measure on." if overlay else self._why_no_curves
            self.chart.show_no_curves(why)
            self.table.show_sheet(None, colours={}, placeholder=why)
            self.embedding.setText("")
            return
        width = self.model_width.value()
        sheet = overlay.sheet([self.vocabulary_size.value()], width)
        if overlay.has_several:
            colours = self.comparison.colours
            keys = [WAY.key, "vocabulary_size", *_MEASURE_KEYS]
        else:
            file_names = [curve.text.name for curve in overlay.curves if not curve.text.is_corpus]
            colours = {name: number for number, name in enumerate(file_names)}
            keys = [FILE.key, *_MEASURE_KEYS]
        self.chart.show_curves(overlay, colours, bold_curve=self.table.chosen)
        self.table.show_sheet(sheet.only(keys), colours)

        size = self.vocabulary_size.value()
        parameters = size * width
        memory = byte_size(parameters * BYTES_PER_PARAMETER)
        self.chart.move_cursor(size)
        text = f"Embedding table: {size:,} × {width:,} = {parameters:,} parameters, {memory} at 16 bits each."
        self.embedding.setText(text)


def _default_size(overlay: SizeOverlay) -> int:
    """Return the largest size at which the table can say what 1,000 more tokens save, or else the largest."""
    size = overlay.largest_in_common - NEXT_TOKENS
    if all(size > sizes.smallest for sizes in overlay.by_tokenizer.values()):
        return size
    return overlay.largest_in_common
