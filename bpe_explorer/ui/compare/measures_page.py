"""Each row on each held-out file: a table, and a bar chart of one of its columns."""

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox

from bpe_explorer.compare.held_out import ABOUT_LANGUAGES, HeldOut, check_parallel
from bpe_explorer.compare.measures import (
    DEFAULT_ALPHA,
    HIGHEST_ALPHA,
    Renyi,
    Results,
    measure_all,
    measures_sheet,
)
from bpe_explorer.compare.sheet import Sheet
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import at_once
from bpe_explorer.figures.bar_layout import Bar
from bpe_explorer.figures.charts import bars_figure
from bpe_explorer.ui.charts.bar_chart import BarChart
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.page import NO_ROWS, ComparePage, controls, divided, settled
from bpe_explorer.ui.compare.sheet_view import SheetView
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.banner import Banner
from bpe_explorer.ui.widgets.labels import ElidedLabel, as_wrapped_tooltip

_NOT_PARALLEL = "Nothing"
_UNCHARTED = ("tokenizer", "file", "renyi_vocabulary")


class MeasuresPage(ComparePage):
    uses_files = True

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._results: Results = {}
        self._files: list[HeldOut] = []
        self._asked: object = None
        self.about_chart = ""  # its caption as a figure
        self._charted: str | None = None  # each None until the user chooses
        self._reference: str | None = None
        self.measure, self.relative_to, self.over = QComboBox(), QComboBox(), QComboBox()
        self.alpha = settled(QDoubleSpinBox(maximum=HIGHEST_ALPHA, singleStep=0.5, value=DEFAULT_ALPHA))
        self.problem = Banner()
        self.chart = BarChart()
        self.table = SheetView("Measures")
        self.caption = ElidedLabel(muted=True)
        self.go_on = action(self, "Go On", self.refresh)
        self._lay_out()
        self.measure.activated.connect(self._choose_measure)
        self.relative_to.activated.connect(self._choose_reference)
        self.alpha.valueChanged.connect(self._show)
        self.over.activated.connect(self._show)
        self.task.cancelled.connect(self._say_cancelled)
        comparison.files.changed.connect(self.refresh_if_shown)

    @property
    def sheet(self) -> Sheet | None:
        return self.table.sheet if self.table.sheet.rows else None

    def offer_figure(self) -> FigureOffer:
        if not self.chart.bars:
            raise NoFigure("it needs a file and a row")
        return FigureOffer(at_once(bars_figure, self.chart.placed, self.about_chart))

    def refresh(self) -> None:
        rows, files = self.comparison.rows, self.comparison.files.ready
        if files is None:
            return
        self._files = files
        if (rows, files) != self._asked:
            self._asked = rows, files
            self.task.run(measure_all(rows, files, False, self._results), self._take, self._fail, self._take)
        self._show()

    def _lay_out(self) -> None:
        self.over.addItems(["the whole vocabulary", "the tokens that occur"])
        for box, characters in ((self.measure, 12), (self.relative_to, 12)):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(characters)
            box.setMaxVisibleItems(20)
        self.relative_to.setToolTip(
            "For parallel texts, which say the same line for line: the file whose cost is 1"
        )
        line = (
            "Chart",
            self.measure,
            "Cost relative to",
            self.relative_to,
            None,
            "Rényi α",
            self.alpha,
            "over",
            self.over,
        )
        self.rows.addLayout(controls(*line))
        self.rows.addWidget(self.problem)
        self.rows.addWidget(divided({self.chart: 4, self.table: 5}), 1)
        self.rows.addWidget(self.caption)

    def _choose_measure(self) -> None:
        self._charted = self.measure.currentData()
        self._show()

    def _choose_reference(self, at: int) -> None:
        self._reference, self._charted = self.relative_to.currentText() * bool(at), None
        self._show()

    def _take(self, results: Results) -> None:
        self._results = results
        self._show()

    def _fail(self, error: UserError) -> None:
        self._asked = None
        self.problem.show_error(error)

    def _say_cancelled(self) -> None:
        self._asked = None
        self.problem.show_note("Cancelled. The table has what was measured by then.", self.go_on)

    def _parallel_to(self) -> HeldOut | None:
        """The bundled languages, by themselves, are relative to the first."""
        usual = "" if self.comparison.files.paths or not self._files else self._files[0].name
        name = usual if self._reference is None else self._reference
        reference = next((file for file in self._files if file.name == name), None)
        self.relative_to.clear()
        self.relative_to.addItems([_NOT_PARALLEL, *(file.name for file in self._files)])
        self.relative_to.setCurrentIndex(self._files.index(reference) + 1 if reference else 0)
        try:
            if reference:
                check_parallel(self._files, reference)
        except UserError as error:
            self.problem.show_error(error)
            return None
        return reference

    def _show(self) -> None:
        if self._asked:
            self.problem.hide()
        rows, colours = self.comparison.rows, self.comparison.colours
        renyi = Renyi(self.alpha.value(), bool(self.over.currentIndex()))
        sheet = measures_sheet(rows, self._files, self._results, renyi, self._parallel_to())
        sheet = sheet.remarking(ABOUT_LANGUAGES * self.comparison.files.has_languages)
        self.table.show_sheet(sheet, colours, "Measuring…" if rows else NO_ROWS)
        self.caption.setText(
            sheet.caption.removeprefix(str(renyi)).strip()
            or "Point at a column's heading for its definition."
        )
        fields = {field.key: field for field in sheet.fields if field.key not in _UNCHARTED}
        usual = "relative_cost" if "relative_cost" in fields else "bytes_per_token"
        field = fields.get(self._charted or usual, fields[usual])
        self.measure.clear()
        for key, each in fields.items():
            self.measure.addItem(each.title, key)
        self.measure.setCurrentText(field.title)
        self.measure.setToolTip(as_wrapped_tooltip(field.tip))
        self.about_chart = " ".join([field.tip, *[ABOUT_LANGUAGES] * self.comparison.files.has_languages])
        at, bars = sheet.fields.index(field), []
        for line in sheet.rows:
            name, file, value = str(line[0]), str(line[1]), float(line[at] or 0)
            bars.append(
                Bar(file, name, colours[name], value, sheet.cell(line, at), sheet.is_marked(line, at))
            )
        self.chart.show_bars(bars, field.title, str(field.spelling).endswith("%"))
