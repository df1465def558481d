"""The dialog that edits a corpus's sources, which are the files and folders that it is read from.

Each source has a weight, a field that holds the text, an encoding and a filter on the names of files. For
parity-aware training it has a parallel text too. Each change reads the start of the source again in the
background, to show what will be read.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from bpe_explorer.core.tokens.display import byte_size, counted
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.corpus.languages import check_parallel_texts
from bpe_explorer.corpus.preview import CorpusPreview, preview_of
from bpe_explorer.ui.dialogs.files import ask_for_folder, ask_to_open
from bpe_explorer.ui.dialogs.parallel_field import parallel_name
from bpe_explorer.ui.dialogs.source_fields import SourceFields
from bpe_explorer.ui.dialogs.weight_box import WeightBox
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets.containers import resize_for_zoom
from bpe_explorer.ui.widgets.fields import NumberBox
from bpe_explorer.ui.widgets.labels import Notice, as_tooltip, named

_MEGABYTE = 10**6
_DEFAULT_SAMPLE_MEGABYTES = 100
_NAME_COLUMN = 0
_PARALLEL_COLUMN = 1
_WEIGHT_COLUMN = 2


class SourcesDialog(QDialog):
    """The sources are listed on the left. The fields on the right belong to the one that is selected."""

    def __init__(
        self,
        parent: QWidget,
        worker: Worker,
        corpus: Corpus,
        uses: dict[str, Callable[[Corpus], None]],
        why: str = "",
        why_no_parity: str = "",
    ) -> None:
        """Make a button of each of `uses`: its title, and what it does with the edited corpus.

        The first is the main button. `why` tells the user why the dialog opened, if they did not ask for it.
        `why_no_parity` is said as soon as the user asks for parity, before any work goes into it.
        """
        super().__init__(parent)
        self.setWindowTitle("Corpus Sources")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._corpus = corpus
        self._sources = list(corpus.sources)
        self._why = why
        self._why_no_parity = why_no_parity
        self._channel = Channel(worker, Priority.TYPING)
        self.finished.connect(self._channel.cancel)
        self.notice = Notice(lines=2)
        self.fields = SourceFields()
        self.fields.column.activated.connect(self._set_column)
        self.fields.encoding.activated.connect(self._set_encoding)
        self.fields.include.textEdited.connect(self._set_file_patterns)
        self.fields.parallel.chosen.connect(self._set_parallel_text)

        grid = QGridLayout(self)
        grid.setSpacing(12)
        grid.addLayout(self._make_left_side(), 0, 0)
        grid.addLayout(self.fields, 0, 1)
        grid.addWidget(self.notice, 1, 0, 1, 2)
        grid.addWidget(self._make_buttons(uses), 2, 0, 1, 2)
        grid.setColumnStretch(0, 2)
        grid.setColumnStretch(1, 3)
        grid.setRowStretch(0, 1)
        resize_for_zoom(self, 920, 580)
        self._show_parity_fields()
        self._list_sources(current=0)

    @property
    def corpus(self) -> Corpus:
        """The corpus as the dialog has it now."""
        corpus = self._corpus.unread.with_sources(self._sources)
        if not self.parity.isChecked():
            corpus = corpus.without_parallel_texts
        return replace(
            corpus,
            is_count_table=self.counts.isChecked(),
            keeps_line_ends=self.line_ends.isChecked(),
            sample=self.sample.value() * _MEGABYTE if self.sampled.isChecked() else None,
        )

    def _make_left_side(self) -> QVBoxLayout:
        """Make the list of sources, and under it the settings that hold for all of them."""
        self.list = named(QTreeWidget(), "Sources")
        self.list.setProperty("card", True)
        self.list.setHeaderLabels(["Source", "Parallel text", "Weight"])
        self.list.setRootIsDecorated(False)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(_NAME_COLUMN, QHeaderView.ResizeMode.Stretch)
        self.list.header().setSectionResizeMode(_PARALLEL_COLUMN, QHeaderView.ResizeMode.Stretch)
        self.list.setColumnWidth(_WEIGHT_COLUMN, 90)
        self.list.currentItemChanged.connect(self._show_source)

        self.parity = QCheckBox("Each source is a language: train parity-aware BPE")
        self.parity.setChecked(any(source.parallel for source in self._sources))
        self.parity.setToolTip("The language whose parallel text takes the most tokens chooses each merge")
        self.parity.toggled.connect(self._show_parity_fields)
        self.parity.toggled.connect(self._show_source)
        self.counts = QCheckBox("The files list words with counts")
        self.counts.setChecked(self._corpus.is_count_table)
        self.counts.toggled.connect(self._ask_for_preview)
        self.line_ends = QCheckBox("Keep CR and CRLF line ends")
        self.line_ends.setChecked(self._corpus.keeps_line_ends)
        self.line_ends.setToolTip(
            "Otherwise every line end is read as LF, so that a file from Windows trains the same tokenizer"
        )
        self.line_ends.toggled.connect(self._ask_for_preview)

        side = QVBoxLayout()
        side.addWidget(self.list, 1)
        side.addLayout(self._make_list_buttons())
        side.addSpacing(6)
        side.addWidget(self.parity)
        side.addWidget(self.counts)
        side.addWidget(self.line_ends)
        side.addLayout(self._make_sample_row())
        return side

    def _make_list_buttons(self) -> QHBoxLayout:
        self.add_files = QPushButton("Add Files…", autoDefault=False)
        self.add_files.clicked.connect(self._ask_for_files)
        self.add_folder = QPushButton("Add a Folder…", autoDefault=False)
        self.add_folder.clicked.connect(self._ask_for_folder)
        self.remove = QPushButton("Remove", autoDefault=False)
        self.remove.clicked.connect(self._remove)
        row = QHBoxLayout()
        for button in (self.add_files, self.add_folder, self.remove):
            row.addWidget(button)
        return row

    def _make_sample_row(self) -> QHBoxLayout:
        self.sampled = QCheckBox("Take a sample of")
        self.sampled.setChecked(self._corpus.sample is not None)
        self.sample = named(NumberBox(minimum=1, maximum=10**6, suffix=" MB"), "The sample's size")
        if self._corpus.sample:
            self.sample.setValue(self._corpus.sample // _MEGABYTE)
        else:
            self.sample.setValue(_DEFAULT_SAMPLE_MEGABYTES)
        self.sample.valueChanged.connect(lambda: self.sampled.setChecked(True))
        row = QHBoxLayout()
        row.addWidget(self.sampled)
        row.addWidget(self.sample)
        row.addStretch()
        return row

    def _make_buttons(self, uses: dict[str, Callable[[Corpus], None]]) -> QDialogButtonBox:
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.rejected.connect(self.reject)
        self.uses: dict[str, QPushButton] = {}
        for title, use in uses.items():
            self.uses[title] = buttons.addButton(title, QDialogButtonBox.ButtonRole.ActionRole)
            self.uses[title].clicked.connect(partial(self._close_and_use, use))
        self.main_button = next(iter(self.uses.values()))
        self.main_button.setProperty("primary", True)
        self.main_button.setDefault(True)
        return buttons

    @property
    def _row(self) -> int:
        """The selected row, or -1 if the list is empty."""
        return self.list.currentIndex().row()

    @property
    def _last_folder(self) -> Path:
        return self._sources[-1].path.parent if self._sources else Path.cwd()

    def _close_and_use(self, use: Callable[[Corpus], None], *_checked: object) -> None:
        self.accept()
        use(self.corpus)

    def _ask_for_files(self) -> None:
        self._add(ask_to_open(self, "Add Files", self._last_folder))

    def _ask_for_folder(self) -> None:
        if folder := ask_for_folder(self, "Add a Folder", self._last_folder):
            self._add([folder])

    def _add(self, paths: list[Path]) -> None:
        self._sources += [CorpusSource(path) for path in paths]
        self._list_sources(current=len(self._sources) - 1)

    def _remove(self) -> None:
        row = self._row
        del self._sources[row]
        self._list_sources(current=max(0, row - 1))

    def _list_sources(self, current: int) -> None:
        """Fill the list again, and select the row `current`."""
        with QSignalBlocker(self.list):
            self.list.clear()
            for row, source in enumerate(self._sources):
                name = source.name if source.path.exists() else f"{source.name} (missing)"
                item = QTreeWidgetItem(self.list, [name, parallel_name(source)])
                item.setToolTip(_NAME_COLUMN, as_tooltip(str(source.path)))
                weight = WeightBox(source.weight)
                weight.valueChanged.connect(partial(self._set_weight, row, weight))
                self.list.setItemWidget(item, _WEIGHT_COLUMN, weight)
            self.list.setCurrentIndex(self.list.model().index(current, _NAME_COLUMN))
        self.remove.setEnabled(bool(self._sources))
        self._enable_buttons(bool(self._sources))
        self._show_source()

    def _set_weight(self, row: int, box: WeightBox, _value: float) -> None:
        self._sources[row] = replace(self._sources[row], weight=box.weight)
        if self.parity.isChecked():  # A weight of 0 leaves a language out, and its parallel text with it.
            self._ask_for_preview()

    def _show_parity_fields(self) -> None:
        self.list.setColumnHidden(_PARALLEL_COLUMN, not self.parity.isChecked())
        self.fields.setRowVisible(self.fields.parallel, self.parity.isChecked())

    def _set_parallel_text(self, path: Path) -> None:
        """Give the selected source its parallel text, and go on to the first source that has none."""
        self._sources[self._row] = replace(self._sources[self._row], parallel=path)
        lacking = [row for row, source in enumerate(self._sources) if not source.parallel]
        self._list_sources(current=lacking[0] if lacking else self._row)

    def _set_encoding(self) -> None:
        encoding = self.fields.encoding.currentData()
        self._sources[self._row] = replace(self._sources[self._row], encoding=encoding)
        self._ask_for_preview()

    def _set_file_patterns(self, typed: str) -> None:
        patterns = tuple(typed.replace(",", " ").split())
        self._sources[self._row] = replace(self._sources[self._row], include=patterns)
        self._ask_for_preview()

    def _set_column(self) -> None:
        """Set the field that holds the text, for this source and for those like it that have none yet."""
        selected = self._sources[self._row]
        column = self.fields.column.currentData()
        for row, source in enumerate(self._sources):
            if row == self._row or _takes_column_from(source, selected):
                self._sources[row] = replace(source, column=column, is_plain=self.fields.is_plain)
        self._ask_for_preview()

    def _show_source(self) -> None:
        self.fields.show_source(self._sources[self._row] if self._row >= 0 else None)
        if self._row < 0:
            self._channel.cancel()
            if not self._refuse_parity_if_ruled_out():
                self.notice.say("Add files or folders of text. They may be compressed, archives or tables.")
            return
        self._ask_for_preview()

    def _ask_for_preview(self) -> None:
        if self._row >= 0:
            self._channel.submit(preview_of(self.corpus, self._sources[self._row]), self._show_preview)

    def _show_preview(self, preview: CorpusPreview) -> None:
        source = self._sources[self._row]
        self.fields.show_preview(source, preview, is_count_table=self.counts.isChecked())
        if self._refuse_parity_if_ruled_out():
            return
        # A source that cannot be read may be skipped among others, unless it is a language.
        may_skip = len(self._sources) > 1 and not self.parity.isChecked()
        self._enable_buttons(not preview.problem or may_skip)
        if preview.problem:
            self.notice.say(preview.problem, error=True)
            return
        summary = self._why or _summary_of(source, preview)
        self.notice.say(summary)
        if self.parity.isChecked():
            self._check_parallel_texts(summary)

    def _refuse_parity_if_ruled_out(self) -> bool:
        """Say so if parity is asked for and the settings rule it out. Return whether that is the case."""
        if not self.parity.isChecked() or not self._why_no_parity:
            return False
        self._enable_buttons(False)
        self.notice.say(self._why_no_parity, error=True)
        return True

    def _check_parallel_texts(self, summary: str) -> None:
        """Keep the dialog open until the parallel texts fit, as a refusal after it would lose the choices."""

        def accept(lines: int) -> None:
            self._enable_buttons(True)
            self.notice.say(f"{summary} Each parallel text has {counted(lines, 'line')}.")

        def refuse(error: Exception) -> None:
            has_all = all(source.parallel for source in self.corpus.used_sources)
            self.notice.say(str(error), error=has_all)

        self._enable_buttons(False)
        self._channel.submit(check_parallel_texts(self.corpus), accept, on_error=refuse)

    def _enable_buttons(self, is_enabled: bool) -> None:
        for button in self.uses.values():
            button.setEnabled(is_enabled)


def _takes_column_from(source: CorpusSource, selected: CorpusSource) -> bool:
    """Tell whether both are files of one kind, such as a data set's shards, and `source` has no field yet."""
    if source.column is not None or source.is_plain:
        return False
    return source.path.suffix != "" and source.path.suffix == selected.path.suffix


def _summary_of(source: CorpusSource, preview: CorpusPreview) -> str:
    summary = f"{source.name}: {counted(preview.file_count, 'file')}, {byte_size(preview.size)}."
    if preview.is_guess:
        summary += f" The encoding, {preview.encoding}, is a guess. Check that the accents look right."
    return summary
