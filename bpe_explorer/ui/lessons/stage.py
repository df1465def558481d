"""Sets the window up as a lesson's page says."""

from functools import partial

from bpe_explorer.compare.conversation import Message
from bpe_explorer.lessons.facts import QUESTION
from bpe_explorer.lessons.preparing import Scene
from bpe_explorer.project.corpora.samples import RESOURCES, sample_of
from bpe_explorer.ui.compare.tab import PAGES as COMPARE_PAGES
from bpe_explorer.ui.lessons.pointer import Pointer
from bpe_explorer.ui.state.open_tokenizer import OpenTokenizer
from bpe_explorer.ui.widgets import theme
from bpe_explorer.ui.window.main_window import MainWindow
from bpe_explorer.ui.window.places import CORPUS_WIDTH

_MOST_WORDS_ZOOM = 1.6


class LessonStage:
    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._own: list[OpenTokenizer] = []
        self._set_aside: list[OpenTokenizer] = []
        self.pointer = Pointer(window)

    @property
    def brought(self) -> list[OpenTokenizer]:
        """What the user opened or trained for themselves during the lessons, which must not be lost."""
        others = (work for work in self._window.document.works if work not in self._own)
        return self._set_aside + [work for work in others if work.project and not sample_of(work.project)]

    def set_up(self, scene: Scene) -> None:
        window = self._window
        window.steps.pause()
        self._set_aside = self.brought
        self._own = [OpenTokenizer(name, each, step=each.step) for name, each in scene.projects.items()]
        self._own[0].step = scene.step
        window.document.open_only(self._own, partial(self._arrange, scene))

    def show_merge(self, step: int) -> None:
        """Of the lesson's tokenizer, although the user may have opened another."""
        document, go = self._window.document, partial(self._window.workspace.go_to_merge, step)
        if document.current is self._own[0]:
            go()
        else:
            document.switch_to(self._own[0], go)

    def fit_words(self) -> None:
        """Alone in its panel, the word list has the room to be zoomed."""
        corpus = self._window.corpus
        scale = max(1, min(theme.zoom(), _MOST_WORDS_ZOOM)) if corpus.controls.isHidden() else 1
        corpus.words.enlarge(scale)
        corpus.setMinimumWidth(round(CORPUS_WIDTH * scale))

    def _arrange(self, scene: Scene) -> None:
        window, page = self._window, scene.page
        window.text_panel.specials.setChecked(True)
        window.text.replacement_wanted.emit(page.text)
        if page.word:
            window.text_panel.show_word(window.text.data.index(page.word.encode()))
        window.workspace.select(scene.token)
        if page.panels[0] in COMPARE_PAGES:
            self._fill_compare(scene)
        window.corpus.controls.setVisible("words" not in page.panels)
        self.pointer.point_at(window.places.show_only(page.panels)[0])
        self.fit_words()

    def _fill_compare(self, scene: Scene) -> None:
        panel = self._window.compare.build()
        panel.comparison.files.choose([RESOURCES / scene.page.held_out] * bool(scene.page.held_out))
        panel.comparison.colour_afresh()
        panel.sizes.choose(next(iter(scene.projects.values())).tokenizer.size)
        panel.chat.messages.show_messages((Message("user", QUESTION),))
