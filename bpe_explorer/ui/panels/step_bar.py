"""The toolbar that moves through the steps, by buttons, by a slider, or by playing them like a film.

A "change" is a step whose merge changes the tokens of the text in the editor. Most steps do not.
"""

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QComboBox, QSpinBox, QToolBar, QToolButton, QWidget

from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.ui.error_guard import guarded
from bpe_explorer.ui.state.phases import Phases
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.icons import icon
from bpe_explorer.ui.widgets.labels import plain_label
from bpe_explorer.ui.widgets.step_slider import StepSlider

_CHANGES_ONLY = 0  # This speed goes from one change to the next. The others are steps per second.
_SPEEDS = {
    "1 step/s": 1,
    "5 steps/s": 5,
    "20 steps/s": 20,
    "100 steps/s": 100,
    "1,000 steps/s": 1000,
    "Changes only": _CHANGES_ONLY,
}
_DEFAULT_SPEED = 5
_FEW_MERGES = 30  # Up to this many would be over before they were seen, so they play at the lowest speed.
_MILLISECONDS_PER_PHASE = 1500  # in slow mode, whatever the speed
_MILLISECONDS_PER_CHANGE = 600
_MILLISECONDS_PER_FRAME = 33  # A speed that is faster than the frames takes several steps in each.

# These are in pixels, before the zoom.
_ICON_SIZE = QSize(18, 18)
_LEAST_WIDTH_WITH_WORDS = 1000  # In a narrower bar, "Next change" is only an icon.
_LEAST_WIDTH_WITH_SPEED = 800  # A narrower bar leaves the speed to the Step menu.


class StepBar(QToolBar):
    """Shows and sets the current step. Its actions also make up the Step menu."""

    def __init__(self, workspace: Workspace, text: UserText, phases: Phases) -> None:
        super().__init__("Steps", movable=False)
        self._workspace = workspace
        self._text = text
        self._phases = phases
        self._user_chose_speed = False
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)

        self.first = action(self, "&First Step", lambda: workspace.set_step(0), "Alt+Home")
        self.back = action(self, "Step &Back", phases.back, "Alt+Left", "Ctrl+[")
        self.play = action(self, "&Play", self._toggle_play, "Ctrl+P")
        self.forward = action(self, "Step For&ward", phases.forward, "Alt+Right", "Ctrl+]")
        self.last = action(self, "&Last Step", lambda: workspace.set_step(workspace.last_step), "Alt+End")
        self.next_change = action(
            self, "&Next Merge That Changes My Text", self._go_to_next_change, "Alt+Down"
        )
        self.previous_change = action(
            self, "P&revious Merge That Changes My Text", self._go_to_previous_change, "Alt+Up"
        )
        self.type_step = action(self, "&Go to Step…", self._focus_step_box, "Ctrl+G")

        self.speed = _make_speed_box()
        self.slider = StepSlider()
        self.step_box = _make_step_box()
        self._total = plain_label(muted=True)
        self._lay_out()
        self._connect()
        self._show_step()

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def pause(self) -> None:
        self._set_playing(False)

    def lead_with(self, switcher: QWidget, models: QAction) -> None:
        """Put at the start of the bar the two controls that choose whose steps these are."""
        self.insertWidget(self.first, switcher)
        self.insertAction(self.first, models)
        self.insertSeparator(self.first)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._keep_room_for_slider()

    def _keep_room_for_slider(self) -> None:
        width = self.width() / theme.zoom()
        if width >= _LEAST_WIDTH_WITH_WORDS:
            style = Qt.ToolButtonStyle.ToolButtonTextBesideIcon
        else:
            style = Qt.ToolButtonStyle.ToolButtonIconOnly
        self._button_of(self.next_change).setToolButtonStyle(style)
        self._place_of_speed.setVisible(width >= _LEAST_WIDTH_WITH_SPEED)

    def _lay_out(self) -> None:
        self.setObjectName("steps")
        self.toggleViewAction().setVisible(False)
        self.next_change.setIconText("Next change")
        self.addActions([self.first, self.back, self.play, self.forward, self.last])
        self._place_of_speed = self.addWidget(self.speed)
        self.addAction(self.next_change)
        for widget in (self.slider, plain_label(" Step "), self.step_box, self._total):
            self.addWidget(widget)
        self._button_of(self.back).setAutoRepeat(True)
        self._button_of(self.forward).setAutoRepeat(True)
        self._draw_icons()

    def _button_of(self, added: QAction) -> QToolButton:
        button = self.widgetForAction(added)
        assert isinstance(button, QToolButton)
        return button

    def _connect(self) -> None:
        workspace = self._workspace
        self.slider.valueChanged.connect(workspace.set_step)
        self.step_box.valueChanged.connect(workspace.set_step)
        self.step_box.valueChanged.connect(self._show_step)  # The typed step may be past the last one.
        self.speed.currentIndexChanged.connect(self._take_speed)
        self._timer.timeout.connect(self._play_one_frame)
        workspace.project_changed.connect(self.pause)
        workspace.project_changed.connect(self._suggest_speed)
        self._phases.changed.connect(self._show_step)
        self._phases.changed.connect(self._update_timer)
        self._text.encoded.connect(self._show_step)
        theme.on_change(self._draw_icons)
        theme.on_change(self._keep_room_for_slider)

    def _draw_icons(self) -> None:
        self.setIconSize(_ICON_SIZE * theme.zoom())
        self.first.setIcon(icon("first"))
        self.back.setIcon(icon("back"))
        self.play.setIcon(icon("pause" if self.playing else "play"))
        self.forward.setIcon(icon("forward"))
        self.last.setIcon(icon("last"))
        self.next_change.setIcon(icon("change"))

    def _show_step(self) -> None:
        step = self._workspace.step
        last_step = self._workspace.last_step
        with QSignalBlocker(self.slider), QSignalBlocker(self.step_box):
            self.slider.setMaximum(last_step)
            self.slider.setValue(step)
            if self.step_box.value() != step:  # Otherwise a step that is half typed would be wiped.
                self.step_box.setValue(step)

        project = self._workspace.project
        why_disabled = why_no_steps(project.tokenizer) if project else ""
        if why_disabled:
            first_clause = why_disabled.split(":")[0]
            self._total.setText(f" {first_clause} ")
        else:
            self._total.setText(f" of {last_step:,} ")
        self.setToolTip(why_disabled)
        self._enable_controls(why_disabled)

    def _enable_controls(self, why_disabled: str) -> None:
        step = self._workspace.step
        last_step = self._workspace.last_step
        for widget in (self.slider, self.step_box, self.speed):
            widget.setEnabled(last_step > 0)
        is_possible = {
            self.first: step > 0,
            self.back: self._phases.can_go_back,
            self.play: last_step > 0,
            self.type_step: last_step > 0,
            self.forward: self._phases.can_go_forward,
            self.last: step < last_step,
            self.next_change: self._step_of_next_change() is not None,
            self.previous_change: self._step_of_previous_change() is not None,
        }
        for move, is_enabled in is_possible.items():
            move.setEnabled(is_enabled)
            move.setStatusTip(why_disabled)

    def _step_of_next_change(self) -> int | None:
        encoding = self._text.encoding
        return encoding.next_change(self._workspace.step) if encoding else None

    def _step_of_previous_change(self) -> int | None:
        encoding = self._text.encoding
        return encoding.previous_change(self._workspace.step) if encoding else None

    def _go_to_next_change(self) -> None:
        step = self._step_of_next_change()
        if step is not None:
            self._workspace.set_step(step)

    def _go_to_previous_change(self) -> None:
        step = self._step_of_previous_change()
        if step is not None:
            self._workspace.set_step(step)

    def _focus_step_box(self) -> None:
        self.step_box.setFocus()
        self.step_box.selectAll()

    # The rest is about playing.

    def _toggle_play(self) -> None:
        if not self.playing and self._has_played_to_the_end():
            self._workspace.set_step(0)
        self._set_playing(not self.playing)

    def _set_playing(self, playing: bool) -> None:
        was_playing = self.playing
        if playing:
            self._timer.start(self._milliseconds_between_frames())
        else:
            self._timer.stop()
        if playing != was_playing:
            self.play.setText("&Pause" if playing else "&Play")
            self._draw_icons()

    def _suggest_speed(self) -> None:
        """Choose a speed that suits the number of merges, until the user has chosen one."""
        if not self._user_chose_speed:
            has_few_merges = self._workspace.last_step <= _FEW_MERGES
            self.speed.setCurrentIndex(self.speed.findData(1 if has_few_merges else _DEFAULT_SPEED))
            self._user_chose_speed = False  # That change was not the user's.

    def _take_speed(self) -> None:
        self._user_chose_speed = True
        self._update_timer()

    def _update_timer(self) -> None:
        interval = self._milliseconds_between_frames()
        if self.playing and interval != self._timer.interval():
            self._timer.start(interval)

    def _milliseconds_between_frames(self) -> int:
        if self._phases.is_slow:
            return _MILLISECONDS_PER_PHASE
        speed: int = self.speed.currentData()
        if speed == _CHANGES_ONLY:
            return _MILLISECONDS_PER_CHANGE
        return max(_MILLISECONDS_PER_FRAME, 1000 // speed)

    def _has_played_to_the_end(self) -> bool:
        if self.speed.currentData() == _CHANGES_ONLY and not self._phases.is_slow:
            return self._step_of_next_change() is None
        return self._workspace.step >= self._workspace.last_step

    def _play_one_frame(self) -> None:
        speed = self.speed.currentData()
        if self._phases.is_slow:
            self._phases.forward()
        elif speed == _CHANGES_ONLY:
            self._go_to_next_change()
        elif not self._has_played_to_the_end():
            steps_per_frame = round(speed * _MILLISECONDS_PER_FRAME / 1000)
            self._workspace.step_by(max(1, steps_per_frame))
        if self._has_played_to_the_end():
            self.pause()


def _make_speed_box() -> QComboBox:
    box = QComboBox()
    for title, speed in _SPEEDS.items():
        box.addItem(title, speed)
    box.setCurrentIndex(box.findData(_DEFAULT_SPEED))
    box.setToolTip("How fast Play goes")
    box.setAccessibleName("Speed")
    return box


def _make_step_box() -> QSpinBox:
    box = QSpinBox()
    box.setAccessibleName("Step number")
    box.setKeyboardTracking(False)
    # The maximum is far past the last step, as a box drops any digit that would exceed it: 999 might mean 9.
    box.setMaximum(9_999_999)
    box.setGroupSeparatorShown(True)
    box.setAlignment(Qt.AlignmentFlag.AlignRight)
    return box
