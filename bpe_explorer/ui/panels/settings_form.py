"""The training settings: model, preset and vocabulary size, and the rest under Advanced."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QPlainTextEdit,
    QSpinBox,
    QToolButton,
    QWidget,
)

from bpe_explorer.core.pipeline.patterns import ALTERNATIVES
from bpe_explorer.core.settings import PRESETS, Preset, Settings, Ties
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE
from bpe_explorer.model_table.table import MODEL_KINDS
from bpe_explorer.ui.widgets.labels import ElidedLabel

_TIE_RULES = {
    Ties.LOWEST_ID: "The pair with the lowest ids wins, as in Hugging Face's trainer",
    Ties.FIRST_SEEN: "The pair that comes first in the corpus wins",
    Ties.LEXICOGRAPHIC: "The pair that sorts last wins, as in subword-nmt",
}


class SettingsForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.model = QComboBox()
        self.preset = QComboBox()
        self.vocabulary_size = QSpinBox(
            minimum=1, maximum=MAX_VOCABULARY_SIZE, singleStep=256, suffix=" tokens"
        )
        self.advanced = QToolButton(autoRaise=True)
        self.pattern = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.ties = QComboBox()
        self.min_count = QSpinBox(minimum=1, maximum=2**31 - 1)
        self.specials = QPlainTextEdit(placeholderText="One on each line", tabChangesFocus=True)
        self.normal_form = QComboBox()
        self.lower_case = QCheckBox("Lower case")
        self._summary = ElidedLabel(muted=True)
        self.advice = ElidedLabel(muted=True)
        self._layout = QFormLayout(self)
        self._shown = Settings.of()
        self._model = self._shown.model
        self._lay_out()
        self.model.currentIndexChanged.connect(self._take_model)
        self.preset.currentTextChanged.connect(self._take_preset)
        self.advanced.toggled.connect(self._show_advanced)
        self.pattern.currentTextChanged.connect(self._summarise)
        for box in (self.model, self.preset, self.pattern, self.ties, self.normal_form):
            box.currentTextChanged.connect(self.changed)
        for number in (self.vocabulary_size, self.min_count):
            number.valueChanged.connect(self.changed)
        self.lower_case.toggled.connect(self.changed)
        self.specials.textChanged.connect(self.changed)
        self._show_advanced(False)
        self.show_settings(self._shown)

    def settings(self) -> Settings:
        # What the fields cannot spell, such as a special token with a line break, stays until edited.
        shown, typed = self._shown, self.specials.toPlainText()
        specials = (
            shown.specials
            if typed == "\n".join(shown.specials)
            else filter(None, map(str.strip, typed.split("\n")))
        )
        at_most = self.min_count.value() == self.min_count.maximum()
        return Settings.of(
            self.preset.currentText(),
            self.pattern.currentText(),
            self.ties.currentText(),
            model=self._model,
            vocabulary_size=self.vocabulary_size.value(),
            min_count=max(shown.min_count * at_most, self.min_count.value()),
            specials=tuple(dict.fromkeys(specials)),
            normalisers=(
                *[self.normal_form.currentText()] * (self.normal_form.currentIndex() > 0),
                *["Lowercase"] * self.lower_case.isChecked(),
            ),
        )

    def show_settings(self, settings: Settings, alphabet_size: int = 0) -> None:
        self._shown = settings
        self.model.setCurrentText(settings.model.heading)
        self.preset.setCurrentText(settings.preset)
        self._take_preset()
        self.pattern.setCurrentText(settings.pattern)
        self.ties.setCurrentText(settings.ties)
        self.vocabulary_size.setValue(settings.by_size(alphabet_size).vocabulary_size)
        self.min_count.setValue(min(settings.min_count, self.min_count.maximum()))
        self.specials.setPlainText("\n".join(settings.specials))
        self.normal_form.setCurrentText(
            next((name for name in settings.normalisers if name != "Lowercase"), "As is")
        )
        self.lower_case.setChecked("Lowercase" in settings.normalisers)
        if settings != Settings.of(
            settings.preset,
            model=settings.model,
            vocabulary_size=settings.vocabulary_size,
            merges=settings.merges,
        ):
            self.advanced.setChecked(True)

    def _lay_out(self) -> None:
        for box, tips in (
            (self.model, {each.heading: each.summary for each in MODEL_KINDS}),
            (self.preset, {name: each.summary for name, each in PRESETS.items()}),
            (self.ties, _TIE_RULES),
        ):
            for row, (name, tip) in enumerate(tips.items()):
                box.addItem(str(name))
                box.setItemData(row, tip, Qt.ItemDataRole.ToolTipRole)
        self.pattern.addItems(list(ALTERNATIVES))
        self.pattern.setCompleter(None)  # type: ignore[arg-type]
        self.pattern.setToolTip(
            "How text is cut into pieces before merging: a name, or any regular expression"
        )
        self.vocabulary_size.setGroupSeparatorShown(True)
        self.vocabulary_size.setToolTip("The alphabet, the special tokens, and one token for each merge")
        self.min_count.setToolTip("Training stops when no pair occurs this often")
        self.specials.setToolTip("Tokens such as <|endoftext|> that are kept whole and never learned")
        self.specials.setFixedHeight(self.fontMetrics().height() * 2 + 14)
        self.advanced.setText("Advanced")
        self.advanced.setCheckable(True)
        self.advanced.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.advanced.setIconSize(self.advanced.iconSize() * 0.6)
        layout = self._layout
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(4)
        layout.addRow("Model", self.model)
        layout.addRow("Preset", self.preset)
        layout.addRow(self._summary)
        layout.addRow("Vocabulary", self.vocabulary_size)
        layout.addRow(self.advanced)
        layout.addRow("Pattern", self.pattern)
        self.normal_form.addItems(["As is", "NFC", "NFKC"])
        self.normal_form.setToolTip("Unicode's form for all text, in training and in every later encoding")
        layout.addRow("Normalise", self.normal_form)
        layout.addRow("", self.lower_case)
        layout.addRow("Ties", self.ties)
        layout.addRow("Min. count", self.min_count)
        self.advice.setText("Raise this to learn common words")
        self.advice.setToolTip("WordPiece's score favours rare pairs, so a low count fills it with oddities")
        layout.addRow(self.advice)
        layout.addRow("Specials", self.specials)

    @property
    def _defaults(self) -> Preset:
        return PRESETS[self.preset.currentText()].for_model(self._model)

    def _take_model(self, row: int) -> None:
        old, self._model = self._defaults, MODEL_KINDS[row]
        # What the user chose stays, and what came from the preset follows the model.
        if self.pattern.currentText() == old.pattern:
            self.pattern.setCurrentText(self._defaults.pattern)
        if self.ties.currentText() == old.ties:
            self.ties.setCurrentText(self._defaults.ties)
        self.model.setToolTip(self._model.summary)
        self.vocabulary_size.setEnabled(not self._model.has_fixed_size)
        self.ties.setEnabled(self._model.has_merges)
        self._show_advanced(self.advanced.isChecked())
        self._summarise()

    def _take_preset(self) -> None:
        self.pattern.setCurrentText(self._defaults.pattern)
        self.ties.setCurrentText(self._defaults.ties)
        self._summarise()

    def _summarise(self) -> None:
        preset = self._defaults
        own_pattern = self.pattern.currentText() == preset.pattern
        self._summary.setText(
            preset.summary if own_pattern else f"{preset.summary.split(',')[0]}, cut by your pattern"
        )

    def _show_advanced(self, shown: bool) -> None:
        self.advanced.setArrowType(Qt.ArrowType.DownArrow if shown else Qt.ArrowType.RightArrow)
        merges_by_score = self._model.merges_by_score
        fields = self.pattern, self.normal_form, self.lower_case, self.ties, self.specials
        rows: dict[QWidget, bool] = dict.fromkeys(fields, shown)
        rows[self.min_count] = shown or merges_by_score  # it is the setting that matters most there
        rows[self.advice] = merges_by_score
        rows[self._summary] = not (shown and merges_by_score)  # 720 pixels hold only one of the two
        for field in sorted(rows, key=rows.__getitem__):  # hiding comes first, or the window would grow
            self._layout.setRowVisible(field, rows[field])
