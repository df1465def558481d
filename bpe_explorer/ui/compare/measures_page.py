"""Compare's Measures page measures each row on each held-out file, and charts one column of that table.

A row is one way to cut a text, and a held-out file has text that no tokenizer was trained on. If the files
are translations of each other, one of them can be the reference, and each gets its cost relative to that.
"""

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox

from bpe_explorer.compare.fairness import FAIRNESS, Fairness
from bpe_explorer.compare.held_out import ABOUT_LANGUAGES, HeldOut, check_parallel
from bpe_explorer.compare.measures import (
    DEFAULT_ALPHA,
    HIGHEST_ALPHA,
    Renyi,
    Results,
    fairness_on,
    measure_all,
    measures_sheet,
)
from bpe_explorer.compare.sheet import BYTES_PER_TOKEN, FILE, LOSS_MARK, WAY, Field, Sheet
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import at_once
from bpe_explorer.figures.bar_layout import Bar
from bpe_explorer.figures.charts import bars_figure
from bpe_explorer.ui.charts.bar_chart import BarChart
from bpe_explorer.ui.compare.comparison import Comparison
from bpe_explorer.ui.compare.controls import (
    SPARE_ROOM,
    line_of,
    number_box,
    splitter_of,
)
from bpe_explorer.ui.compare.page import NO_ROWS, ComparePage
from bpe_explorer.ui.compare.sheet_view import SheetView
from bpe_explorer.ui.figures.offer import FigureOffer, NoFigure
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.banner import Banner
from bpe_explorer.ui.widgets.fields import set_width_in_characters
from bpe_explorer.ui.widgets.labels import ElidedLabel, as_tooltip, as_wrapped_tooltip, plain_label

_RELATIVE_COST_KEY = "relative_cost"
_UNCHARTED_KEYS = (WAY.key, FILE.key, "renyi_vocabulary", FAIRNESS.key)
_NO_REFERENCE_INDEX = 0  # The box of references starts with "Nothing", and then has the files.
_OVER_VOCABULARY = "the whole vocabulary"
_OVER_USED_TOKENS = "the tokens that occur"


class MeasuresPage(ComparePage):
    """The table and the chart fill up as the measurements arrive."""

    uses_files = True

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._results: Results = {}
        self._files: list[HeldOut] = []
        self._last_asked: object = None  # the rows and files of the last job; None if it did not finish
        # These two are None until the user chooses.
        self._charted_key: str | None = None
        self._reference_name: str | None = None  # It is "" if the user wants no reference.
        self._figure_caption = ""
        self._sheet = Sheet((), [])

        self.measure = QComboBox()
        self.relative_to = QComboBox()
        self.alpha = number_box(QDoubleSpinBox(maximum=HIGHEST_ALPHA, singleStep=0.5, value=DEFAULT_ALPHA))
        self.over = QComboBox()
        self.problem = Banner()
        self.fairness = plain_label(wraps=True)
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

    def _lay_out(self) -> None:
        self.over.addItems([_OVER_VOCABULARY, _OVER_USED_TOKENS])
        for box in (self.measure, self.relative_to):
            set_width_in_characters(box, 12)
            box.setMaxVisibleItems(20)
        self.relative_to.setToolTip(
            "If the files are translations of each other, give each one's cost relative to this file"
        )
        on_the_left = ("Chart", self.measure, "Cost relative to", self.relative_to)
        on_the_right = ("Rényi α", self.alpha, "over", self.over)
        self.body.addLayout(line_of(*on_the_left, SPARE_ROOM, *on_the_right))
        self.body.addWidget(self.problem)
        self.body.addWidget(self.fairness)
        self.body.addWidget(splitter_of({self.chart: 6, self.table: 5}), stretch=1)
        self.body.addWidget(self.caption)

    @property
    def sheet(self) -> Sheet | None:
        return self._sheet if self._sheet.rows else None

    def offer_figure(self) -> FigureOffer:
        if not self.chart.bars:
            raise NoFigure("it needs a file and a row")
        return FigureOffer(at_once(bars_figure, self.chart.placed, self._figure_caption))

    # Measuring.

    def refresh(self) -> None:
        rows = self.comparison.rows
        files = self.comparison.files.read()
        if files is None:  # This is called again when they have been read.
            return
        self._files = files
        if (rows, files) != self._last_asked:
            self._last_asked = (rows, files)
            job = measure_all(rows, files, specials=False, known=self._results)
            self.task.run(job, self._take_results, self._show_error, on_partial=self._take_results)
        self._show()

    def _take_results(self, results: Results) -> None:
        self._results = results
        self._show()

    def _show_error(self, error: UserError) -> None:
        self._last_asked = None
        self.problem.show_error(error)

    def _say_cancelled(self) -> None:
        self._last_asked = None
        self.problem.show_note("Cancelled. The table has what was measured by then.", self.go_on)

    # The user's choices.

    def _choose_measure(self) -> None:
        self._charted_key = self.measure.currentData()
        self._show()

    def _choose_reference(self, index: int) -> None:
        self._reference_name = "" if index == _NO_REFERENCE_INDEX else self.relative_to.currentText()
        self._charted_key = None
        self._show()

    def _reference(self) -> HeldOut | None:
        """Return the reference that the user chose. For the bundled languages, the default is the first."""
        name = self._reference_name
        if name is None and self._files and not self.comparison.files.paths:
            return self._files[0]
        for file in self._files:
            if file.name == name:
                return file
        return None

    # Showing the results.

    def _show(self) -> None:
        if self._last_asked:
            self.problem.hide()
        rows = self.comparison.rows
        reference = self._reference()
        self._list_references(reference)
        if reference:
            try:
                check_parallel(self._files, reference)
            except UserError as error:
                self.problem.show_error(error)
                reference = None

        renyi = Renyi(self.alpha.value(), self.over.currentText() == _OVER_USED_TOKENS)
        sheet = measures_sheet(rows, self._files, self._results, renyi, reference)
        if self.comparison.files.has_languages:
            sheet = sheet.remarking(ABOUT_LANGUAGES)
        self._sheet = sheet
        # The fairness has a sentence of its own, and the table is wide enough without it.
        in_table = sheet.only([field.key for field in sheet.fields if field is not FAIRNESS])
        self.table.show_sheet(in_table, self.comparison.colours, "Measuring…" if rows else NO_ROWS)
        # The sheet's caption starts with the Rényi settings, which the boxes above already show.
        remarks = sheet.caption.removeprefix(str(renyi)).strip()
        self.caption.setText(remarks or "Point at a column's heading for its definition.")
        self._show_chart(sheet)
        # Only files that have a reference are translations of each other.
        self._show_fairness(self._fairness_by_name(sheet) if reference else {})

    def _fairness_by_name(self, sheet: Sheet) -> dict[str, Fairness]:
        """Return the fairness of each row that has been measured. A row that loses text has a mark."""
        named_lines = zip(sheet.column(WAY.key), sheet.rows, strict=True)
        lossy_names = {row_name for row_name, line in named_lines if sheet.is_lossy(line)}
        by_name = {}
        for row in self.comparison.rows:
            if fairness := fairness_on(row, self._files, self._results):
                name = f"{row.name} {LOSS_MARK}" if row.name in lossy_names else row.name
                by_name[name] = fairness
        return by_name

    def _show_fairness(self, by_name: dict[str, Fairness]) -> None:
        """List the rows with their ratios, the fairest first."""
        names = sorted(by_name, key=lambda name: by_name[name].ratio)
        entries = [f"{FAIRNESS.shown(by_name[name].ratio)} {name}" for name in names]
        # A line may break between two entries, but not inside one.
        unbroken = [entry.replace(" ", "\N{NO-BREAK SPACE}") for entry in entries]
        self.fairness.setText("Costliest language over cheapest:   " + "   |   ".join(unbroken))
        self.fairness.setToolTip(as_tooltip(*(f"{name}: {by_name[name]}" for name in names)))
        self.fairness.setVisible(bool(by_name))

    def _list_references(self, current: HeldOut | None) -> None:
        self.relative_to.clear()
        self.relative_to.addItem("Nothing")
        self.relative_to.addItems([file.name for file in self._files])
        self.relative_to.setCurrentIndex(self._files.index(current) + 1 if current else _NO_REFERENCE_INDEX)

    def _show_chart(self, sheet: Sheet) -> None:
        """Chart the column that the user chose, or else the relative cost, or else the bytes per token."""
        chartable = {field.key: field for field in sheet.fields if field.key not in _UNCHARTED_KEYS}
        if self._charted_key in chartable:
            charted = chartable[self._charted_key]
        else:
            charted = chartable.get(_RELATIVE_COST_KEY, BYTES_PER_TOKEN)

        self.measure.clear()
        for field in chartable.values():
            self.measure.addItem(field.title, field.key)
        self.measure.setCurrentText(charted.title)
        self.measure.setToolTip(as_wrapped_tooltip(charted.tip))

        self._figure_caption = charted.tip
        if self.comparison.files.has_languages:
            self._figure_caption += f" {ABOUT_LANGUAGES}"
        is_share = str(charted.spelling).endswith("%")
        bars = _bars_of(sheet, charted, self.comparison.colours)
        why_none = "Measuring…" if self.comparison.rows else "There is nothing to chart yet."
        self.chart.show_bars(bars, charted.title, is_share, why_none)


def _bars_of(sheet: Sheet, charted: Field, colours: dict[str, int]) -> list[Bar]:
    """Return a bar for each line of the table."""
    column = sheet.fields.index(charted)
    bars = []
    for line, name, file in zip(sheet.rows, sheet.column(WAY.key), sheet.column(FILE.key), strict=True):
        bar = Bar(
            group=str(file),
            name=str(name),
            colour=colours[str(name)],
            value=float(line[column] or 0),
            text=sheet.cell(line, column),
            is_lossy=sheet.is_marked(line, column),
        )
        bars.append(bar)
    return bars
