"""Makes the pages of a corpus scroll as one text, under one scroll bar.

The view holds one page, which is a few screens of text. When the view nears an edge of it, the page around
the view is read and put in its place, and the text on screen does not move.
"""

from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QAbstractSlider

from bpe_explorer.corpus.browsing.browser import START
from bpe_explorer.corpus.browsing.stretches import Place, Stretch
from bpe_explorer.project.corpora.pages import Page, Screen
from bpe_explorer.ui.corpus.page_view import PageView
from bpe_explorer.ui.corpus.reading import CorpusReading

BAR_LENGTH = 1_000_000  # The whole corpus is this long, in the scroll bar's units.
_Action = QAbstractSlider.SliderAction


class _Destination(NamedTuple):
    """Where the view is to go once its page has been read."""

    start: Place
    end: Place | None  # If it is given, the text up to here is selected.


class Scrolling(QObject):
    moved = Signal()  # The view shows other text now.

    def __init__(self, view: PageView, reading: CorpusReading) -> None:
        super().__init__(view)
        self._view = view
        self._reading = reading
        self._bar = view.corpus_bar
        self._destination: _Destination | None = None
        self._rows_owed = 0  # The user has scrolled this far past the edge of the page.
        self._last_asked: tuple[Place, Screen] | None = None

        view.scroll_wanted.connect(self.scroll_by)
        view.start_wanted.connect(lambda: self.go_to_fraction(0))
        view.end_wanted.connect(lambda: self.go_to_fraction(1))
        # These two come in the middle of Qt's own work on the view, when its text must be left alone.
        view.resized.connect(self._follow_view, Qt.ConnectionType.QueuedConnection)
        view.cursorPositionChanged.connect(self._follow_view, Qt.ConnectionType.QueuedConnection)
        self._bar.actionTriggered.connect(self._on_bar_action)
        self._bar.sliderReleased.connect(self._follow_view)
        reading.opened.connect(self._start_again)
        reading.page_read.connect(self._show_page)
        reading.page_encoded.connect(lambda: view.show_page(reading.page))

    def scroll_by(self, rows: int) -> None:
        if self._destination:
            return
        self._rows_owed += self._view.scroll_by(rows)
        self._follow_view()

    def go_to(self, place: Place) -> None:
        """Put a place at the top of the view."""
        self._travel(_Destination(place, None))

    def go_to_fraction(self, fraction: float) -> None:
        """Go to the place that lies this far through the corpus, from 0 to 1."""
        if self._reading.browser:
            self._destination = None
            self._reading.find(self._reading.browser.place_at(fraction), self.go_to)

    def select(self, start: Place, end: Place) -> None:
        """Select the text between two places, and bring it into view if it is not there already."""
        page = self._view.page
        if page and page.layout.holds(start):
            top, bottom = self._view.span_in_view
            if top <= page.layout.offset_of(start) and page.layout.offset_of(end) <= bottom:
                self._view.select_bytes(page.layout.offset_of(start), page.layout.offset_of(end))
                return
        self._travel(_Destination(start, end))

    def stop(self) -> None:
        """Give up going anywhere, and stay with the text on screen."""
        self._reading.stop()
        self._destination = None
        self._rows_owed = 0
        self._update_bar()

    def _start_again(self, is_same_text: bool) -> None:
        """Go to the start of a new corpus, or stay in the same place of one that has only been edited."""
        top = self._view.top_place
        if top and is_same_text and self._reading.browser:
            self.go_to(top)
            return
        self._show_page(None)
        if self._reading.browser:
            self.go_to(START)

    def _travel(self, destination: _Destination) -> None:
        self._destination = destination
        self._rows_owed = 0
        self._ask_for_page(destination.start)

    def _ask_for_page(self, place: Place) -> None:
        self._last_asked = (place, self._view.screen_size)
        self._reading.read_page(place, self._view.screen_size)

    def _show_page(self, page: Page | None) -> None:
        destination = self._destination
        self._destination = None
        top = self._view.top_place
        if page and top and not destination and not page.layout.holds(top):
            self._follow_view()  # The user has scrolled far the other way while the page was being read.
            return
        self._reading.keep_page(page)
        self._view.show_page(page)
        if page and destination:
            self._arrive(page, destination)
        rows_owed = self._rows_owed
        self._rows_owed = 0
        self.scroll_by(rows_owed)

    def _arrive(self, page: Page, destination: _Destination) -> None:
        start = page.layout.offset_of(destination.start)
        self._view.scroll_to(start)
        if destination.end:
            self._view.scroll_by(-(self._view.rows_in_view // 3))  # This shows what leads up to it.
            self._view.select_bytes(start, page.layout.offset_of(destination.end))

    def _follow_view(self) -> None:
        self._update_bar()
        self._read_ahead()
        self.moved.emit()

    def _read_ahead(self) -> None:
        """Ask for the page around the view, if less than a screenful is left on either side."""
        view = self._view
        page = self._reading.page
        browser = self._reading.browser
        top = view.top_place
        if not (page and browser and top) or self._reading.is_paging:
            return
        if (page.is_first and self._rows_owed < 0) or (page.is_last and self._rows_owed > 0):
            self._rows_owed = 0
        nears_start = not page.is_first and view.rows_above < view.rows_in_view
        nears_end = not page.is_last and view.rows_below < view.rows_in_view
        if (nears_start or nears_end) and (top, view.screen_size) != self._last_asked:
            self._ask_for_page(top)
        elif self._rows_owed < 0 and not self._reading.is_busy:
            # The page stops at the start of a file, as the end of the file before is slow to reach.
            self._reading.find(browser.read_back(top, amount=1), self._go_back_to)

    def _go_back_to(self, earlier: list[Stretch]) -> None:
        if earlier:
            self._ask_for_page(earlier[0].place)
        else:
            self._rows_owed = 0

    def _update_bar(self) -> None:
        """Make the scroll bar's handle stand for the part of the corpus that is in view."""
        view = self._view
        page = view.page
        if not page or self._bar.isSliderDown() or self._destination:
            return
        top, bottom = view.span_in_view
        is_at_start = page.is_first and view.rows_above == 0
        is_at_end = page.is_last and view.rows_below == 0
        start = 0 if is_at_start else round(page.fraction_at(top) * BAR_LENGTH)
        end = BAR_LENGTH if is_at_end else round(page.fraction_at(bottom) * BAR_LENGTH)
        handle_length = max(1, end - start)
        self._bar.setRange(0, BAR_LENGTH - handle_length)
        self._bar.setPageStep(handle_length)
        self._bar.setValue(start)
        self._bar.setVisible(not (is_at_start and is_at_end))

    def _on_bar_action(self, action: int) -> None:
        screenful = max(1, self._view.rows_in_view - 1)
        rows_by_action = {
            _Action.SliderSingleStepSub.value: -1,
            _Action.SliderSingleStepAdd.value: 1,
            _Action.SliderPageStepSub.value: -screenful,
            _Action.SliderPageStepAdd.value: screenful,
        }
        position = self._bar.sliderPosition()
        if action in rows_by_action:
            self.scroll_by(rows_by_action[action])
        elif position == self._bar.maximum():
            self.go_to_fraction(1)
        else:
            self.go_to_fraction(position / BAR_LENGTH)
