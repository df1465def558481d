"""Sets a lesson's window up as a page says: its tokenizers, its text, its step and its panels.

A scene is a page whose tokenizers have been trained.
"""

from functools import partial

from bpe_explorer.compare.conversation import Message
from bpe_explorer.lessons.facts import QUESTION
from bpe_explorer.lessons.preparing import Scene
from bpe_explorer.project.corpora.samples import sample_of
from bpe_explorer.ui.compare.page_list import COMPARE_PAGES
from bpe_explorer.ui.lessons.panel_ring import PanelRing
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.state.window_state import WindowState
from bpe_explorer.ui.window.panels import Panels
from bpe_explorer.ui.window.places import Places


class LessonStage:
    def __init__(self, state: WindowState, panels: Panels, places: Places, ring: PanelRing) -> None:
        self._workspace = state.workspace
        self._text = state.text
        self._earlier_texts = state.earlier_texts
        self._tokenizers = state.tokenizers
        self._panels = panels
        self._places = places
        self.ring = ring
        self._main_tokenizer: OpenTokenizer | None = None  # The page speaks of this one.
        self._lessons_own: set[OpenTokenizer] = set()  # The pages have opened these, and not the user.
        self._set_aside: list[OpenTokenizer] = []  # The user opened these on earlier pages.

    @property
    def users_own(self) -> list[OpenTokenizer]:
        """What the user opened or trained for themselves during the lessons, which must not be lost."""
        found = list(self._set_aside)
        for opened in self._tokenizers.all:
            if opened in self._lessons_own or opened in found:
                continue
            if opened.project and not sample_of(opened.project):
                found.append(opened)
        return found

    def set_up(self, scene: Scene) -> None:
        self._panels.steps.pause()
        self._set_aside = self.users_own
        entries = [
            OpenTokenizer(title, project, step=project.step) for title, project in scene.projects.items()
        ]
        self._lessons_own.update(entries)
        self._main_tokenizer = entries[0]
        self._main_tokenizer.step = scene.step
        self._tokenizers.open_only(entries, then=partial(self._arrange, scene))

    def show_merge(self, step: int) -> None:
        """Go to a merge of the page's tokenizer, even if the user has opened another."""
        assert self._main_tokenizer
        if self._tokenizers.current is self._main_tokenizer:
            self._workspace.go_to_merge(step)
        else:
            self._tokenizers.switch_to(self._main_tokenizer, then=lambda: self._workspace.go_to_merge(step))

    def _arrange(self, scene: Scene) -> None:
        page = scene.page
        self._panels.text.specials.setChecked(True)
        self._panels.text.findings().tells_of_safe_end = False
        self._earlier_texts.disregard(page.text)
        self._text.replacement_wanted.emit(page.text)
        if page.word:
            self._places.bring_up(PanelId.TEXT)
            self._panels.text.show_word(self._text.data.index(page.word.encode()))
        self._workspace.select(scene.token)
        self._panels.chart.log_scale.setChecked(False)
        self._panels.chart.choose_measure(page.measure)

        panels = [PanelId(name) for name in page.panels]
        if any(panel in COMPARE_PAGES or panel is PanelId.COMPARE for panel in panels):
            self._fill_compare(scene)
        self._panels.corpus.controls.setVisible(PanelId.WORDS not in panels)
        widgets = self._places.show_only(panels)
        self.ring.point_at(widgets[0])
        for note in scene.notes:
            self._tokenizers.noted.emit(note)

    def _fill_compare(self, scene: Scene) -> None:
        """Give Compare the file, the size and the message on which the page's numbers were worked out."""
        compare = self._panels.compare.content
        compare.verdict.hide()  # No lesson asks whether its tokenizers are the same.
        held_out = [scene.page.held_out] if scene.page.held_out else []
        compare.comparison.files.choose(held_out)
        compare.comparison.colour_afresh()
        project_on_show = next(iter(scene.projects.values()))
        compare.sizes.choose(project_on_show.tokenizer.size)
        compare.chat.messages.show_messages((Message("user", QUESTION),))
