"""These plain containers hold other widgets. The window and its panels are laid out with them.

Each time that a widget gets a new parent, Qt styles it and all that it holds again. So large parts are put
together from the outside in: first the containers, and then what goes into them.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QScrollArea, QVBoxLayout, QWidget

from bpe_explorer.ui.error_guard import guarded, guarded_returning
from bpe_explorer.ui.widgets import theme

Content = TypeVar("Content", bound=QWidget)

# A panel is never squeezed below this many times the height of a line of text.
_LEAST_LINES_ACROSS = 9
_LEAST_LINES_DOWN = 2

_LARGEST_SHARE_OF_SCREEN = 0.92


class Card(QScrollArea):
    """A page with a border, which scrolls as a whole. Widgets are added to its `rows`."""

    def __init__(self, name: str) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(name)
        self.setProperty("card", True)
        page = QWidget()
        self.rows = tight_layout(QBoxLayout.Direction.TopToBottom)
        page.setLayout(self.rows)
        self.setWidget(page)
        page.setAutoFillBackground(False)


class Holder(QWidget):
    """The place of a widget that comes later, or comes and goes."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = tight_layout(QBoxLayout.Direction.TopToBottom)
        self.setLayout(self.rows)


class ScrollsIfCramped(QScrollArea):
    """An unseen frame around a panel. If the panel needs more room than there is, it scrolls.

    Without it, a large zoom would make the window larger than the screen.
    """

    def __init__(self, parent: QWidget, panel: QWidget) -> None:
        super().__init__(parent, widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        page = _SqueezedPage()
        self.setWidget(page)
        page.rows.addWidget(panel)

    @guarded_returning(QSize())
    def minimumSizeHint(self) -> QSize:
        line = self.fontMetrics().height()
        return QSize(_LEAST_LINES_ACROSS * line, _LEAST_LINES_DOWN * line)


class _SqueezedPage(Holder):
    @guarded_returning(0)
    def heightForWidth(self, width: int) -> int:
        """Ask for no more than the least height. Qt would scroll below the one that the content prefers."""
        return self.minimumSizeHint().height()


class LazyPanel(Holder, Generic[Content]):
    """A place whose content is built when first shown or asked for, so that a launch does not wait for it."""

    def __init__(self, build_content: Callable[[], Content]) -> None:
        super().__init__()
        self._build_content = build_content
        self._content: Content | None = None

    @property
    def is_built(self) -> bool:
        return self._content is not None

    @property
    def content(self) -> Content:
        return self.build()

    def build(self) -> Content:
        """Build the content, unless that has been done, and return it."""
        if self._content is None:
            self._content = self._build_content()
            self.rows.addWidget(self._content)
        return self._content

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self.content.show()


def column_of(*widgets: QWidget, right: int = 0) -> QWidget:
    """Return a widget that holds these one above another. The last takes the room that is left."""
    holder = QWidget()
    layout = QVBoxLayout(holder)
    layout.setContentsMargins(0, 0, right, 0)
    layout.setSpacing(4)
    for widget in widgets[:-1]:
        layout.addWidget(widget)
    layout.addWidget(widgets[-1], stretch=1)
    return holder


def resize_for_zoom(dialog: QWidget, width: int, height: int) -> None:
    """Give a dialog this size times the zoom, as far as the screen allows."""
    plain = QSize(width, height)
    largest = dialog.screen().availableSize() * _LARGEST_SHARE_OF_SCREEN
    dialog.resize((plain * theme.zoom()).boundedTo(largest.expandedTo(plain)))


def tight_layout(direction: QBoxLayout.Direction) -> QBoxLayout:
    """Return a layout with no margins and no spacing."""
    layout = QBoxLayout(direction)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    return layout
