"""A corpus's sources: their weights, fields, encodings and filters, with a preview of what will be read."""

import html
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QTextBrowser,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from bpe_explorer.core.tokens.display import byte_size, counted, readable, visible
from bpe_explorer.corpus.corpus import MAX_WEIGHT, Corpus, CorpusSource
from bpe_explorer.corpus.encodings import LEGACY
from bpe_explorer.corpus.preview import CorpusPreview, preview_of
from bpe_explorer.ui.dialogs.files import ask_for_folder, ask_to_open
from bpe_explorer.ui.state.worker import Channel, Priority, Worker
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.labels import Notice, as_tooltip, named, plain_label

_UNICODE = {name: name.upper() for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")}
_ENCODINGS = _UNICODE | {encoding: f"{name} ({where})" for encoding, (name, where) in LEGACY.items()}
_MOST_NUMBERED = 4
_AUTOMATIC, _AS_IT_IS = "Automatic", "None: read it as plain text"
_MOST_SKIPPED = 200


class SourcesDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        worker: Worker,
        corpus: Corpus,
        uses: dict[str, Callable[[Corpus], None]],
        why: str = "",
    ) -> None:
        """Each of `uses` is a button; the first is the main one."""
        super().__init__(parent)
        self.setWindowTitle("Corpus Sources")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._corpus, self._sources, self._why = corpus, list(corpus.sources), why
        self._channel = Channel(worker, Priority.TYPING)
        self.list = named(QTreeWidget(), "Sources")
        self.column, self.encoding = QComboBox(), QComboBox()
        self.include = QLineEdit(placeholderText="All. Or for example: *.txt *.md !test_*")
        self.counts = QCheckBox("They are word-count tables")
        self.line_ends = QCheckBox("Keep CR and CRLF line ends")
        self.sampled = QCheckBox("Take a sample of")
        self.sample = named(QSpinBox(minimum=1, maximum=10**6, suffix=" MB", value=100), "The sample's size")
        self.add_files, self.add_folder, self.remove = (
            QPushButton(title, autoDefault=False) for title in ("Add Files…", "Add a Folder…", "Remove")
        )
        self.preview = named(QTextBrowser(), "What will be read")
        self.verdict = Notice(lines=2)
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.uses = {
            title: self._buttons.addButton(title, QDialogButtonBox.ButtonRole.ActionRole) for title in uses
        }
        self.take = next(iter(self.uses.values()))
        self._lay_out()
        self._connect(uses)
        self._list_sources(0)

    @property
    def corpus(self) -> Corpus:
        return replace(
            self._corpus.unread.with_sources(self._sources),
            is_count_table=self.counts.isChecked(),
            keeps_line_ends=self.line_ends.isChecked(),
            sample=self.sample.value() * 10**6 if self.sampled.isChecked() else None,
        )

    def _lay_out(self) -> None:
        self.take.setProperty("primary", True)
        self.take.setDefault(True)
        self.list.setHeaderLabels(["Source", "Weight"])
        self.list.setRootIsDecorated(False)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.setColumnWidth(1, 90)
        self.counts.setChecked(self._corpus.is_count_table)
        self.line_ends.setChecked(self._corpus.keeps_line_ends)
        self.line_ends.setToolTip(
            "Otherwise they are read as LF, so that a Windows copy trains the same tokenizer"
        )
        self.sampled.setChecked(self._corpus.sample is not None)
        self.sample.setValue(max(1, (self._corpus.sample or 10**8) // 10**6))
        self.include.setToolTip(
            "Which files of a folder or an archive to read. A pattern led by ! leaves files out."
        )
        self.encoding.setMaxVisibleItems(16)
        for view in (self.list, self.preview):
            view.setProperty("card", True)
        buttons, sampling, form, side = QHBoxLayout(), QHBoxLayout(), QFormLayout(), QVBoxLayout()
        for button in (self.add_files, self.add_folder, self.remove):
            buttons.addWidget(button)
        sampling.addWidget(self.sampled)
        sampling.addWidget(self.sample)
        sampling.addStretch()
        side.addWidget(self.list, 1)
        side.addLayout(buttons)
        side.addSpacing(6)
        side.addWidget(self.counts)
        side.addWidget(self.line_ends)
        side.addLayout(sampling)
        for title, field in (
            ("Text field", self.column),
            ("Encoding", self.encoding),
            ("Only files", self.include),
        ):
            form.addRow(title, field)
        form.addRow(plain_label("What will be read", muted=True))
        form.addRow(self.preview)
        grid = QGridLayout(self)
        grid.setSpacing(12)
        grid.addLayout(side, 0, 0)
        grid.addLayout(form, 0, 1)
        grid.addWidget(self.verdict, 1, 0, 1, 2)
        grid.addWidget(self._buttons, 2, 0, 1, 2)
        grid.setColumnStretch(0, 2)
        grid.setColumnStretch(1, 3)
        grid.setRowStretch(0, 1)
        self.resize(920, 580)

    def _connect(self, uses: dict[str, Callable[[Corpus], None]]) -> None:
        for title, use in uses.items():
            self.uses[title].clicked.connect(partial(self._use, use))
        self._buttons.rejected.connect(self.reject)
        self.finished.connect(self._channel.cancel)
        self.list.currentItemChanged.connect(self._show_source)
        self.column.activated.connect(self._take_column)
        self.encoding.activated.connect(lambda: self._change(encoding=self.encoding.currentData()))
        self.include.textEdited.connect(
            lambda text: self._change(include=tuple(text.replace(",", " ").split()))
        )
        for box in (self.counts, self.line_ends):
            box.toggled.connect(self._ask_for_preview)
        self.sample.valueChanged.connect(lambda: self.sampled.setChecked(True))
        self.add_files.clicked.connect(lambda: self._add(ask_to_open(self, "Add Files", self._folder)))
        self.add_folder.clicked.connect(
            lambda: self._add([ask_for_folder(self, "Add a Folder", self._folder)])
        )
        self.remove.clicked.connect(self._remove)

    @property
    def _row(self) -> int:
        return self.list.currentIndex().row()

    @property
    def _folder(self) -> Path:
        return self._sources[-1].path.parent if self._sources else Path.cwd()

    def _use(self, use: Callable[[Corpus], None], *_: object) -> None:
        self.accept()
        use(self.corpus)

    def _add(self, paths: Sequence[Path | None]) -> None:
        self._sources += [CorpusSource(path) for path in paths if path]
        self._list_sources(len(self._sources) - 1)

    def _remove(self) -> None:
        del self._sources[row := self._row]
        self._list_sources(max(0, row - 1))

    def _list_sources(self, current: int) -> None:
        self.list.blockSignals(True)
        self.list.clear()
        for row, source in enumerate(self._sources):
            item = QTreeWidgetItem(self.list, [source.name + " (missing)" * (not source.path.exists())])
            item.setToolTip(0, as_tooltip(str(source.path)))
            weight = named(QSpinBox(maximum=MAX_WEIGHT, value=source.weight, prefix="× "), "Weight")
            weight.setToolTip("As if it were given so many times. 0 leaves it out.")
            weight.valueChanged.connect(partial(self._weigh, row))
            self.list.setItemWidget(item, 1, weight)
        self.list.setCurrentIndex(self.list.model().index(current, 0))
        self.list.blockSignals(False)
        for widget in (self.remove, self.column, self.encoding, self.include, *self.uses.values()):
            widget.setEnabled(bool(self._sources))
        self._show_source()

    def _weigh(self, row: int, weight: int) -> None:
        self._sources[row] = replace(self._sources[row], weight=weight)

    def _take_column(self) -> None:
        self._change(column=self.column.currentData(), is_plain=self.column.currentText() == _AS_IT_IS)

    def _change(self, **fields: Any) -> None:
        old = self._sources[self._row]
        # Files of one kind, such as a dataset's shards, have their text in the same field.
        alike = (
            [self._row]
            if "column" not in fields
            else [
                row
                for row, each in enumerate(self._sources)
                if row == self._row
                or (
                    (each.path.suffixes[-1:], each.column) == (old.path.suffixes[-1:], None)
                    and each.path.suffix
                    and not each.is_plain
                )
            ]
        )
        for row in alike:
            self._sources[row] = replace(self._sources[row], **fields)
        self._ask_for_preview()

    def _show_source(self) -> None:
        if self._row < 0:
            self._channel.cancel()
            self.preview.clear()
            self.verdict.say("Add files or folders of text. They may be compressed, archives or tables.")
            return
        source = self._sources[self._row]
        self.include.setText(" ".join(source.include))
        self.include.setEnabled(
            source.path.is_dir() or bool({".zip", ".tar", ".tgz"} & set(source.path.suffixes))
        )
        self._ask_for_preview()

    def _ask_for_preview(self) -> None:
        if self._row >= 0:
            self._channel.submit(preview_of(self.corpus, self._sources[self._row]), self._show_preview)

    def _show_preview(self, preview: CorpusPreview) -> None:
        source = self._sources[self._row]
        fields = {field: readable(field[:60].encode(errors="replace")) for field in preview.fields}
        if source.path.is_file():
            header = "" if self.counts.isChecked() else ", with no header"
            fields |= {str(number): f"Column {number}{header}" for number in range(1, _MOST_NUMBERED + 1)}
        _fill(self.column, _AUTOMATIC, fields, source.column)
        if not self.counts.isChecked():
            self.column.addItem(_AS_IT_IS, None)
            self.column.setCurrentText(_AS_IT_IS if source.is_plain else self.column.currentText())
        found = f": {preview.encoding}{' (a guess)' * preview.is_guess}" * bool(
            preview.encoding and not source.encoding
        )
        _fill(self.encoding, _AUTOMATIC + found, _ENCODINGS, source.encoding)
        self.preview.setHtml(_as_html(preview))
        for button in self.uses.values():
            button.setEnabled(not preview.problem or len(self._sources) > 1)
        size = f"{source.name}: {counted(preview.file_count, 'file')}, {byte_size(preview.size)}."
        guess = f" {preview.encoding} is a guess: check that the accents look right." * preview.is_guess
        self.verdict.say(preview.problem or self._why or size + guess, error=bool(preview.problem))


def _fill(box: QComboBox, automatic: str, titles: dict[str, str], chosen: str | None) -> None:
    box.clear()
    box.addItem(automatic, None)
    for value, title in ({chosen: chosen} | titles if chosen and chosen not in titles else titles).items():
        box.addItem(title, value)
    box.setCurrentIndex(box.findData(chosen) if chosen else 0)


def _as_html(preview: CorpusPreview) -> str:
    muted = f"<span style='color: {theme.current().muted.name()}'>{{}}</span>"
    paragraphs = []
    for excerpt in preview.excerpts:
        place = muted.format(html.escape(excerpt.place))
        if excerpt.count is None:
            paragraphs.append(f"{place}<br>{html.escape(readable(excerpt.text))}")
        else:
            paragraphs.append(f"{html.escape(visible(excerpt.text))}  × {excerpt.count:,}  {place}")
    if preview.skipped:
        listed = html.escape("\n".join(preview.skipped[:_MOST_SKIPPED]))
        paragraphs.insert(
            0 if len(preview.skipped) < 6 else len(paragraphs), f"<b>Skipped</b><br>{muted.format(listed)}"
        )
    return "".join(f"<p style='white-space: pre-wrap; margin: 0 0 8px 0'>{each}</p>" for each in paragraphs)
