"""The right side of the Sources dialog: how the selected source is read, and a preview of its text."""

from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLineEdit,
)

from bpe_explorer.core.tokens.display import readable
from bpe_explorer.corpus.corpus import CorpusSource
from bpe_explorer.corpus.encodings import CODE_PAGES
from bpe_explorer.corpus.preview import CorpusPreview
from bpe_explorer.ui.dialogs.parallel_field import ParallelField
from bpe_explorer.ui.dialogs.source_preview import SourcePreview
from bpe_explorer.ui.widgets.labels import plain_label

_UNICODE_CODECS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz")
_AUTOMATIC = "Automatic"
_PLAIN_TEXT = "None: read it as plain text"
_MOST_NUMBERED_COLUMNS = 4  # This many are offered by number, for a table with no header.
_MOST_FIELD_CHARACTERS = 60


class SourceFields(QFormLayout):
    """The fields only show a source. The dialog listens to them, and changes its list of sources."""

    def __init__(self) -> None:
        super().__init__()
        self.column = QComboBox()
        self.encoding = QComboBox()
        self.encoding.setMaxVisibleItems(16)
        self.include = QLineEdit(placeholderText="All. Or for example: *.txt *.md !test_*")
        self.include.setToolTip(
            "Which files of a folder or an archive to read. A pattern led by ! leaves files out."
        )
        self.preview = SourcePreview()
        self.preview.setProperty("card", True)
        self.parallel = ParallelField()
        self.addRow("Parallel text", self.parallel)
        self.addRow("Text field", self.column)
        self.addRow("Encoding", self.encoding)
        self.addRow("Only files", self.include)
        self.addRow(plain_label("What will be read", muted=True))
        self.addRow(self.preview)

    @property
    def is_plain(self) -> bool:
        """Whether the user wants the source read as plain text, even if it looks like a table."""
        return self.column.currentText() == _PLAIN_TEXT

    def show_source(self, source: CorpusSource | None) -> None:
        """Show what is known of a source before it is read. With None, the list of sources is empty."""
        self.parallel.show_source(source)
        for field in (self.column, self.encoding, self.include):
            field.setEnabled(source is not None)
        if source is None:
            self.preview.clear()
            return
        is_archive = any(suffix in _ARCHIVE_SUFFIXES for suffix in source.path.suffixes)
        self.include.setText(" ".join(source.include))
        self.include.setEnabled(source.path.is_dir() or is_archive)

    def show_preview(self, source: CorpusSource, preview: CorpusPreview, is_count_table: bool) -> None:
        """Show the start of the source's text, and offer the fields and the encodings that it may have."""
        self._offer_columns(source, preview, is_count_table)
        self._offer_encodings(source, preview)
        self.preview.show_preview(preview)

    def _offer_columns(self, source: CorpusSource, preview: CorpusPreview, is_count_table: bool) -> None:
        titles = {}
        for field in preview.fields:
            titles[field] = readable(field[:_MOST_FIELD_CHARACTERS].encode(errors="replace"))
        if source.path.is_file():
            remark = "" if is_count_table else ", with no header"
            for number in range(1, _MOST_NUMBERED_COLUMNS + 1):
                titles[str(number)] = f"Column {number}{remark}"
        _fill(self.column, _AUTOMATIC, titles, source.column)
        if not is_count_table:
            self.column.addItem(_PLAIN_TEXT, None)
            if source.is_plain:
                self.column.setCurrentText(_PLAIN_TEXT)

    def _offer_encodings(self, source: CorpusSource, preview: CorpusPreview) -> None:
        automatic = _AUTOMATIC
        if preview.encoding and not source.encoding:
            automatic += f": {preview.encoding}"
            if preview.is_guess:
                automatic += " (a guess)"
        titles = {codec: codec.upper() for codec in _UNICODE_CODECS}
        for codec, (name, languages) in CODE_PAGES.items():
            titles[codec] = f"{name} ({languages})"
        _fill(self.encoding, automatic, titles, source.encoding)


def _fill(box: QComboBox, automatic: str, titles: dict[str, str], chosen: str | None) -> None:
    """Fill a box with an entry for None, titled `automatic`, and one for each value in `titles`."""
    box.clear()
    box.addItem(automatic, None)
    if chosen and chosen not in titles:
        box.addItem(chosen, chosen)
    for value, title in titles.items():
        box.addItem(title, value)
    box.setCurrentIndex(box.findData(chosen) if chosen else 0)
