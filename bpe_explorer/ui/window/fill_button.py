"""The small button at the end of each panel's title row, which makes the panel fill the window."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtWidgets import QToolButton, QWidget

from bpe_explorer.ui.error_guard import guarded_returning
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.widgets.icons import icon

FILL_KEY = "F7"
_ICON_SIZE = QSize(13, 13)


class FillButton(QToolButton):
    """The button only reports what the user wants. Its owner does that, and then calls `show_filled`."""

    wanted = Signal(object)  # It carries True to fill the window, and False to come back.

    def __init__(self) -> None:
        super().__init__(autoRaise=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The keyboard has a key for it.
        self._is_filled = False
        self._was_filled_at_press = False
        self.clicked.connect(lambda: self.wanted.emit(not self._is_filled))
        theme.on_change(self._redraw)
        self._redraw()

    def watch(self, title: QWidget) -> None:
        """Let a double click on this title, or on this row of tabs, do the same as the button."""
        title.installEventFilter(self)

    def show_filled(self, is_filled: bool) -> None:
        self._is_filled = is_filled
        self._redraw()

    @guarded_returning(False)
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The first of the clicks may choose Compare, which fills the window. The second must not undo that.
        if event.type() == QEvent.Type.MouseButtonPress:
            self._was_filled_at_press = self._is_filled
        elif event.type() == QEvent.Type.MouseButtonDblClick:
            self.wanted.emit(not self._was_filled_at_press)
            return True
        return False

    def _redraw(self) -> None:
        if self._is_filled:
            self.setIcon(icon("shrink"))
            self.setToolTip("Bring the other panels back (Esc)")
        else:
            self.setIcon(icon("expand", theme.current().muted))
            self.setToolTip(f"Fill the window with this panel ({FILL_KEY})")
        self.setAccessibleName(self.toolTip())
        self.setIconSize(_ICON_SIZE * theme.zoom())
