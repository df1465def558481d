"""The form for the training settings, which stands in the corpus panel.

The model, the preset, the number of merges and the vocabulary size are on show. The other fields are under
Advanced. A preset is a named choice of the alphabet, the pattern and the tie rule, such as "classic".
"""

from collections.abc import Mapping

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

from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.pipeline.patterns import OFFERED_PATTERNS
from bpe_explorer.core.settings import MAX_SUPERBPE_WORDS, PRESETS, Preset, Settings, Ties
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE
from bpe_explorer.model_table.table import MODEL_KINDS
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.fields import LARGEST_IN_SPIN_BOX, NumberBox
from bpe_explorer.ui.widgets.goal_fields import GoalFields
from bpe_explorer.ui.widgets.labels import ElidedLabel
from bpe_explorer.ui.widgets.limit_fields import LimitFields

_TIE_RULES = {
    Ties.LOWEST_ID.value: "In a tie, the pair with the lowest ids wins, as in Hugging Face's trainer",
    Ties.FIRST_SEEN.value: "In a tie, the pair that comes first in the corpus wins",
    Ties.LEXICOGRAPHIC.value: "In a tie, the pair that sorts last wins, as in subword-nmt",
}
_NO_NORMAL_FORM = "As is"
_LOWER_CASE = "Lowercase"  # This is the normaliser's name in the settings.
_SPECIALS_PADDING = 14
_ARROW_SCALE = 0.6


class SettingsForm(QWidget):
    """`show_settings` fills in the fields, and `settings` reads them."""

    changed = Signal()
    edited = Signal()  # The user made the change, and not `show_settings`.

    def __init__(self) -> None:
        super().__init__()
        self._shown = Settings.of()  # The fields were last filled in from these.
        self._model = self._shown.model
        self._is_filling = False

        self.model = QComboBox()
        self.preset = QComboBox()
        self._summary = ElidedLabel(muted=True)
        self.goal = GoalFields()
        self.merges = self.goal.merges
        self.vocabulary_size = self.goal.vocabulary_size
        self.advanced = QToolButton(autoRaise=True)
        self._has_user_opened_advanced = False
        self.pattern = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.normal_form = QComboBox()
        self.lower_case = QCheckBox("Lower case")
        self.ties = QComboBox()
        self.min_count = QSpinBox(minimum=1, maximum=LARGEST_IN_SPIN_BOX)
        self.advice = ElidedLabel(muted=True)
        self.limits = LimitFields()
        self.super_from = NumberBox(maximum=MAX_VOCABULARY_SIZE)  # Its least value is Off.
        self.languages = QToolButton()  # It opens the corpus's sources, so the panel gives it its action.
        self.specials = QPlainTextEdit(placeholderText="One on each line", tabChangesFocus=True)
        self._layout = QFormLayout(self)

        self._set_up_main_fields()
        self._set_up_advanced_fields()
        self._lay_out()
        self._connect_fields()
        self._show_advanced(False)
        self.show_settings(self._shown)

    def settings(self) -> Settings:
        """Return what the fields say. Raise `UserError` if that cannot be trained with."""
        is_by_merges = self.goal.is_by_merges
        has_limits = self._model.merges_most_frequent_pair  # For other models, those fields are hidden.
        return Settings.of(
            self.preset.currentText(),
            self.pattern.currentText(),
            self.ties.currentText(),
            model=self._model,
            vocabulary_size=self._shown.vocabulary_size if is_by_merges else self.vocabulary_size.value(),
            merges=self.merges.value() if is_by_merges else None,
            min_count=self._read_min_count(),
            specials=self._read_specials(),
            normalisers=self._read_normalisers(),
            max_token_bytes=self.limits.max_token_bytes if has_limits else None,
            whole_characters=has_limits and self.limits.whole_characters.isChecked(),
            super_from=self._read_super_from(),
        )

    def show_settings(self, settings: Settings) -> None:
        """Fill in the fields."""
        self._is_filling = True
        self._shown = settings
        self.model.setCurrentText(settings.model.heading)
        self.preset.setCurrentText(settings.preset)
        self._take_preset()
        self.pattern.setCurrentText(settings.pattern)
        self.ties.setCurrentText(settings.ties)
        self.goal.show_goal_of(settings)
        self.min_count.setValue(min(settings.min_count, LARGEST_IN_SPIN_BOX))
        self.limits.show_limits_of(settings)
        # The command can train with no first stage at all. Only then is 0 a step, with Off below it.
        self.super_from.setMinimum(-1 if settings.super_from == 0 else 0)
        self.super_from.setValue(settings.super_from or 0)
        self.specials.setPlainText("\n".join(settings.specials))
        normal_forms = [name for name in settings.normalisers if name != _LOWER_CASE]
        self.normal_form.setCurrentText(normal_forms[0] if normal_forms else _NO_NORMAL_FORM)
        self.lower_case.setChecked(_LOWER_CASE in settings.normalisers)
        self._is_filling = False
        self.changed.emit()

    def open_advanced_if_used(self) -> None:
        """Show the advanced fields only if they differ from the defaults, or if the user has opened them."""
        if not self._has_user_opened_advanced:
            self.advanced.setChecked(_needs_advanced_fields(self._shown))

    def _note_click_on_advanced(self, is_open: bool) -> None:
        self._has_user_opened_advanced = is_open

    def _on_change(self) -> None:
        if not self._is_filling:
            self.edited.emit()
            self.changed.emit()

    def _read_min_count(self) -> int:
        typed = self.min_count.value()
        if typed == LARGEST_IN_SPIN_BOX:  # A count that is too large for the box stays until it is edited.
            return max(typed, self._shown.min_count)
        return typed

    def _read_super_from(self) -> int | None:
        is_off = self.super_from.value() == self.super_from.minimum()
        if is_off or not self._model.merges_most_frequent_pair:
            return None
        return self.super_from.value()

    def _read_specials(self) -> tuple[str, ...]:
        typed = self.specials.toPlainText()
        # What the field cannot spell, such as a special token with a line break, stays until it is edited.
        if typed == "\n".join(self._shown.specials):
            specials = list(self._shown.specials)
        else:
            specials = [line.strip() for line in typed.split("\n") if line.strip()]
        return tuple(dict.fromkeys(specials))  # This drops the repeats.

    def _read_normalisers(self) -> tuple[str, ...]:
        normalisers = []
        if self.normal_form.currentText() != _NO_NORMAL_FORM:
            normalisers.append(self.normal_form.currentText())
        if self.lower_case.isChecked():
            normalisers.append(_LOWER_CASE)
        return tuple(normalisers)

    def _set_up_main_fields(self) -> None:
        _add_choices(self.model, {kind.heading: kind.summary for kind in MODEL_KINDS})
        _add_choices(self.preset, {name: preset.summary for name, preset in PRESETS.items()})
        self.advanced.setText("Advanced")
        self.advanced.setCheckable(True)
        self.advanced.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.advanced.setIconSize(self.advanced.iconSize() * _ARROW_SCALE)

    def _set_up_advanced_fields(self) -> None:
        self.pattern.addItems(OFFERED_PATTERNS)
        self.pattern.setCompleter(None)  # type: ignore[arg-type]
        self.pattern.setToolTip(
            "How text is cut into pieces before merging: a name, or any regular expression"
        )
        self.normal_form.addItems([_NO_NORMAL_FORM, "NFC", "NFKC"])
        self.normal_form.setToolTip(
            "Put all text in this Unicode form, so that é is the same however it was typed"
        )
        _add_choices(self.ties, _TIE_RULES)
        self.min_count.setToolTip("Training stops when no pair occurs this often")
        self.advice.setText("Raise this to learn common words")
        self.advice.setToolTip("WordPiece's score favours rare pairs, so a low count fills it with oddities")
        self.super_from.setSpecialValueText("Off")
        self.super_from.setPrefix("after step ")
        self.super_from.setGroupSeparatorShown(True)
        self.super_from.setToolTip(
            "After this many merges, cut the corpus again, but not at spaces, "
            f"and go on to tokens of up to {MAX_SUPERBPE_WORDS} words"
        )
        self.specials.setToolTip("Tokens such as <|endoftext|> that are kept whole and never learned")
        theme.keep_fitted(
            self, lambda: self.specials.setFixedHeight(2 * self.fontMetrics().height() + _SPECIALS_PADDING)
        )

    def _lay_out(self) -> None:
        layout = self._layout
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(4)
        layout.addRow("Model", self.model)
        layout.addRow("Preset", self.preset)
        layout.addRow(self._summary)
        layout.addRow("Merges", self.merges)
        layout.addRow("Vocabulary", self.vocabulary_size)
        layout.addRow(self.advanced)
        layout.addRow("Pattern", self.pattern)
        layout.addRow("Normalise", self.normal_form)
        layout.addRow("", self.lower_case)
        layout.addRow("Ties", self.ties)
        layout.addRow("Min. count", self.min_count)
        layout.addRow(self.advice)
        layout.addRow("Max. token", self.limits.longest_token)
        layout.addRow("", self.limits.whole_characters)
        layout.addRow("SuperBPE", self.super_from)
        layout.addRow("Fairness", self.languages)
        layout.addRow("Specials", self.specials)

    def _connect_fields(self) -> None:
        self.model.currentIndexChanged.connect(self._take_model)
        self.preset.currentTextChanged.connect(self._take_preset)
        self.advanced.toggled.connect(self._show_advanced)
        self.advanced.clicked.connect(self._note_click_on_advanced)
        self.pattern.currentTextChanged.connect(self._summarise)
        self.super_from.valueChanged.connect(self._summarise)
        for box in (self.model, self.preset, self.pattern, self.ties, self.normal_form):
            box.currentTextChanged.connect(self._on_change)
        self.goal.changed.connect(self._on_change)
        self.min_count.valueChanged.connect(self._on_change)
        self.limits.changed.connect(self._on_change)
        self.super_from.valueChanged.connect(self._on_change)
        self.lower_case.toggled.connect(self._on_change)
        self.specials.textChanged.connect(self._on_change)

    @property
    def _defaults(self) -> Preset:
        """The chosen preset, as near as the chosen model can follow it."""
        return PRESETS[self.preset.currentText()].for_model(self._model)

    def _take_model(self, row: int) -> None:
        old_defaults = self._defaults
        self._model = MODEL_KINDS[row]
        # What the user chose stays, and what came from the preset follows the model.
        if self.pattern.currentText() == old_defaults.pattern:
            self.pattern.setCurrentText(self._defaults.pattern)
        if self.ties.currentText() == old_defaults.ties:
            self.ties.setCurrentText(self._defaults.ties)
        self.model.setToolTip(self._model.summary)
        if not self._model.has_merges:
            self.goal.go_by_size()
        self.ties.setEnabled(self._model.has_merges)
        self._show_advanced(self.advanced.isChecked())
        self._summarise()

    def _take_preset(self) -> None:
        self.pattern.setCurrentText(self._defaults.pattern)
        self.ties.setCurrentText(self._defaults.ties)
        self._summarise()

    def _summarise(self) -> None:
        preset = self._defaults
        about_alphabet = preset.summary.split(",")[0]  # The rest is about the preset's own pattern.
        if self._read_super_from() is not None:
            self._summary.setText(f"{about_alphabet}, in SuperBPE's two stages")
        elif self.pattern.currentText() == preset.pattern:
            self._summary.setText(preset.summary)
        else:
            self._summary.setText(f"{about_alphabet}, cut by your pattern")

    def _show_advanced(self, is_open: bool) -> None:
        self.advanced.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
        # Where pairs are merged by their score, the least count is the setting that matters most.
        stresses_min_count = self._model.merges_by_score
        visibility: dict[QWidget, bool] = {
            self.merges: self._model.has_merges,
            self.vocabulary_size: not self._model.has_fixed_size,
            self.pattern: is_open,
            self.normal_form: is_open,
            self.lower_case: is_open,
            self.ties: is_open,
            self.limits.longest_token: is_open and self._model.merges_most_frequent_pair,
            self.limits.whole_characters: is_open and self._model.merges_most_frequent_pair,
            self.super_from: is_open and self._model.merges_most_frequent_pair,
            self.languages: is_open and self._model == Bpe.kind,
            self.specials: is_open,
            self.min_count: is_open or stresses_min_count,
            self.advice: stresses_min_count,
            self._summary: not is_open,  # The open form says the same, and needs the room.
        }
        # Rows are hidden before others are shown, or the window would grow.
        for field, is_visible in visibility.items():
            if not is_visible:
                self._layout.setRowVisible(field, False)
        for field, is_visible in visibility.items():
            if is_visible:
                self._layout.setRowVisible(field, True)


def _add_choices(box: QComboBox, tooltips_by_name: Mapping[str, str]) -> None:
    for row, (name, tooltip) in enumerate(tooltips_by_name.items()):
        box.addItem(name)
        box.setItemData(row, tooltip, Qt.ItemDataRole.ToolTipRole)


def _needs_advanced_fields(settings: Settings) -> bool:
    """Return whether any field under Advanced differs from its default."""
    plain = Settings.of(
        settings.preset,
        model=settings.model,
        vocabulary_size=settings.vocabulary_size,
        merges=settings.merges,
    )
    return settings != plain
