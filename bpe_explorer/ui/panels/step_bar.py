"""The toolbar that moves through the steps."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QSpinBox, QToolBar, QToolButton, QWidget

from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.ui.state.text_encoding import Encoding
from bpe_explorer.ui.state.user_text import UserText
from bpe_explorer.ui.state.workspace import Workspace
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.actions import action
from bpe_explorer.ui.widgets.icons import icon
from bpe_explorer.ui.widgets.labels import plain_label
from bpe_explorer.ui.widgets.step_slider import StepSlider

_CHANGES_ONLY = 0
_SPEEDS = {"1 step/s": 1, "5 steps/s": 5, "20 steps/s": 20, "100 steps/s": 100, "1,000 steps/s": 1000}
_CHANGE_MILLISECONDS = 600
_FRAME_MILLISECONDS = 33


class StepBar(QToolBar):
    def __init__(self, workspace: Workspace, text: UserText) -> None:
        super().__init__("Steps", movable=False, iconSize=QSize(18, 18))
        self._workspace = workspace
        self._text = text
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        go = workspace.set_step
        self.first = action(self, "&First Step", lambda: go(0), "Alt+Home")
        self.back = action(self, "Step &Back", lambda: workspace.step_by(-1), "Alt+Left", "Ctrl+[")
        self.play = action(self, "&Play", self._toggle_play, "Ctrl+P")
        self.forward = action(self, "Step For&ward", lambda: workspace.step_by(1), "Alt+Right", "Ctrl+]")
        self.last = action(self, "&Last Step", lambda: go(workspace.last_step), "Alt+End")
        self.next_change = action(
            self,
            "&Next Merge That Changes My Text",
            lambda: self._go_to_change(Encoding.next_change),
            "Alt+Down",
        )
        self.previous_change = action(
            self,
            "P&revious Merge That Changes My Text",
            lambda: self._go_to_change(Encoding.previous_change),
            "Alt+Up",
        )
        self.type_step = action(self, "&Go to Step…", self._focus_step_box, "Ctrl+G")
        self.speed = QComboBox()
        self.slider = StepSlider()
        self.step_box = QSpinBox()
        self._total = plain_label(muted=True)
        self._lay_out()
        self.slider.valueChanged.connect(go)
        self.step_box.valueChanged.connect(go)
        self.step_box.valueChanged.connect(self._show_step)
        self.speed.currentIndexChanged.connect(lambda: self._set_playing(self.playing))
        self._timer.timeout.connect(self._advance)
        workspace.project_changed.connect(self.pause)
        for signal in (workspace.step_changed, text.encoded):
            signal.connect(self._show_step)
        self._show_step()
        theme.on_change(self._draw_icons)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def pause(self) -> None:
        self._set_playing(False)

    def lead_with(self, switcher: QWidget, models: QAction) -> None:
        """What says whose steps these are goes first."""
        self.insertWidget(self.first, switcher)
        self.insertAction(self.first, models)
        self.insertSeparator(self.first)

    def _lay_out(self) -> None:
        self.setObjectName("steps")
        self.toggleViewAction().setVisible(False)
        for title, speed in {**_SPEEDS, "Changes only": _CHANGES_ONLY}.items():
            self.speed.addItem(title, speed)
        self.speed.setCurrentIndex(1)
        self.speed.setToolTip("How fast Play goes")
        self.speed.setAccessibleName("Speed")
        self.step_box.setAccessibleName("Step number")
        self.step_box.setKeyboardTracking(False)
        # Past the last step, as a box drops the digits that would exceed its maximum: 999 would mean 9.
        self.step_box.setMaximum(9_999_999)
        self.step_box.setGroupSeparatorShown(True)
        self.step_box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.next_change.setIconText("Next change")
        self.addActions([self.first, self.back, self.play, self.forward, self.last])
        self.addWidget(self.speed)
        self.addAction(self.next_change)
        for each in self.actions():
            if isinstance(button := self.widgetForAction(each), QToolButton):
                button.setAutoRepeat(each in (self.back, self.forward))
                if each is self.next_change:
                    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for widget in (self.slider, plain_label(" Step "), self.step_box, self._total):
            self.addWidget(widget)
        self._draw_icons()

    def _draw_icons(self) -> None:
        names = ("first", "back", "pause" if self.playing else "play", "forward", "last", "change")
        shown = (self.first, self.back, self.play, self.forward, self.last, self.next_change)
        for each, name in zip(shown, names, strict=True):
            each.setIcon(icon(name))

    def _show_step(self) -> None:
        step, last = self._workspace.step, self._workspace.last_step
        with QSignalBlocker(self.slider), QSignalBlocker(self.step_box):
            self.slider.setMaximum(last)
            self.slider.setValue(step)
            if self.step_box.value() != step:  # or a step half typed would be wiped
                self.step_box.setValue(step)
        project = self._workspace.project
        why_off = why_no_steps(project.tokenizer) if project else ""
        self._total.setText(f" {why_off.partition(':')[0]} " if why_off else f" of {last:,} ")
        self.setToolTip(why_off)
        for widget in (self.slider, self.step_box, self.speed):
            widget.setEnabled(last > 0)
        for each, enabled in (
            (self.first, step > 0),
            (self.back, step > 0),
            (self.play, last > 0),
            (self.type_step, last > 0),
            (self.forward, step < last),
            (self.last, step < last),
            (self.next_change, self._change(Encoding.next_change) is not None),
            (self.previous_change, self._change(Encoding.previous_change) is not None),
        ):
            each.setEnabled(enabled)
            each.setStatusTip(why_off)

    def _change(self, find: Callable[[Encoding, int], int | None]) -> int | None:
        return find(self._text.encoding, self._workspace.step) if self._text.encoding else None

    def _go_to_change(self, find: Callable[[Encoding, int], int | None]) -> None:
        if (step := self._change(find)) is not None:
            self._workspace.set_step(step)

    def _focus_step_box(self) -> None:
        self.step_box.setFocus()
        self.step_box.selectAll()

    def _toggle_play(self) -> None:
        if not self.playing and self._next_in_play() is None:
            self._workspace.set_step(0)
        self._set_playing(not self.playing)

    def _set_playing(self, playing: bool) -> None:
        was_playing, speed = self.playing, self.speed.currentData()
        if playing:
            self._timer.start(max(_FRAME_MILLISECONDS, 1000 // speed) if speed else _CHANGE_MILLISECONDS)
        else:
            self._timer.stop()
        if playing != was_playing:
            self.play.setText("&Pause" if playing else "&Play")
            self._draw_icons()

    def _next_in_play(self) -> int | None:
        step, speed = self._workspace.step, self.speed.currentData()
        if speed == _CHANGES_ONLY:
            return self._change(Encoding.next_change)
        return (
            step + max(1, round(speed * _FRAME_MILLISECONDS / 1000))
            if step < self._workspace.last_step
            else None
        )

    def _advance(self) -> None:
        step = self._next_in_play()
        if step is not None and self.speed.currentData() == _CHANGES_ONLY:
            self._workspace.set_step(step)
        elif step is not None:
            self._workspace.step_by(step - self._workspace.step)
        if self._next_in_play() is None:
            self._set_playing(False)
