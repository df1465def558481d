"""Makes the README's animation from the real window: python docs/make_animation.py [OUT.gif]

It needs Pillow, which the tests install.
"""

import sys
import tempfile
from pathlib import Path

from make_screenshots import settle
from PIL import Image, ImageQt
from PySide6.QtWidgets import QApplication

from bpe_explorer.ui.application import make_window, prepare
from bpe_explorer.ui.panel_id import PanelId
from bpe_explorer.ui.window.main_window import MainWindow

USUAL_FILE = Path(__file__).with_name("learning.gif")
SLOW_STEP = 3  # This merge is shown one phase at a time.
PHASES = 3
# These are in milliseconds.
SHORT_PAUSE = 1300
LONG_PAUSE = 3000


class Film:
    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._frames: list[Image.Image] = []
        self._pauses: list[int] = []

    def add_frame(self, pause: int) -> None:
        settle(self._window)
        settle(self._window)  # Two tokens take a moment to fuse.
        self._frames.append(ImageQt.fromqpixmap(self._window.grab()).convert("RGB"))
        self._pauses.append(pause)

    def save(self, path: Path) -> None:
        """Write the frames with one palette, so that only what changes between them takes room."""
        width, height = self._frames[0].size
        strip = Image.new("RGB", (width, height * len(self._frames)))
        for number, frame in enumerate(self._frames):
            strip.paste(frame, (0, height * number))
        palette = strip.quantize(colors=255, method=Image.Quantize.MAXCOVERAGE, kmeans=1)
        first, *rest = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self._frames]
        first.save(path, save_all=True, append_images=rest, duration=self._pauses, loop=0)


def film_of(window: MainWindow) -> Film:
    """Step through the merges of the first launch, and then ask why a word splits."""
    film = Film(window)
    film.add_frame(LONG_PAUSE)
    for step in range(1, window.state.workspace.last_step + 1):
        window.panels.step.slow_mode.setChecked(step == SLOW_STEP)
        for _ in range(PHASES if step == SLOW_STEP else 1):
            window.panels.steps.forward.trigger()
            film.add_frame(SHORT_PAUSE)
    window.places.bring_up(PanelId.WHY)
    film.add_frame(2 * LONG_PAUSE)
    return film


def main(path: Path) -> None:
    application = QApplication([])
    prepare(application)
    application.setCursorFlashTime(0)
    with tempfile.TemporaryDirectory() as folder:
        window = make_window(config_folder=Path(folder), state_folder=Path(folder))
        window.resize(1280, 720)
        window.appearance.choose_theme("Light")
        window.show()
        window.files.start([])
        film_of(window).save(path)
        window.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else USUAL_FILE)
