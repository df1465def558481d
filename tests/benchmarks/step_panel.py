"""How long the Step panel takes to fill, and whether it slows Play down.

python tests/benchmarks/step_panel.py CORPUS...
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from processes import SIZE, unpacked
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication
from window import run_until_idle, summary, wait

from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.training import train_project
from bpe_explorer.ui.application import make_window, prepare
from bpe_explorer.ui.panel_id import PanelId

MOVES = 100
JUMPS = 40
PLAY_SPEED = "20 steps/s"
PLAY_SECONDS = 3


def fill_times(window, steps):
    """Milliseconds from the move to each of these steps, but the first, until the panel is painted."""
    times = []
    for step in steps:
        started = time.perf_counter()
        window.state.workspace.set_step(step)
        while not window.panels.step.reports.is_up_to_date:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - started))
    return times[1:]


def whole_count_time(window, steps):
    """The peer: the median milliseconds for counting the corpus's pairs afresh, with nothing shown."""
    times = []
    for step in steps:
        started = time.perf_counter()
        list(window.state.facts.replay.count_pairs(step))
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def steps_played(window, panel):
    """How many steps Play takes in a few seconds, from step 0, with this panel on show."""
    window.places.bring_up(panel)
    window.state.workspace.set_step(0)
    run_until_idle(window)
    window.panels.steps.speed.setCurrentText(PLAY_SPEED)
    window.panels.steps.play.trigger()
    wait(1000 * PLAY_SECONDS)
    window.panels.steps.pause()
    return window.state.workspace.step


def measure(window, corpus):
    settings = Settings.of("gpt2", vocabulary_size=SIZE)
    window.state.tokenizers.open(train_project(Corpus.of_files([corpus]), settings))
    window.places.bring_up(PanelId.STEP)
    run_until_idle(window)
    last = window.state.workspace.last_step
    jumps = random.Random(0).sample(range(1, last), JUMPS)
    return [
        corpus.stem,
        summary(fill_times(window, range(1, MOVES))),
        summary(fill_times(window, range(last - MOVES, last))),
        summary(fill_times(window, jumps)),
        f"{whole_count_time(window, jumps[:5]):.0f} ms",
        f"{steps_played(window, PanelId.STEP)} / {steps_played(window, PanelId.PIPELINE)}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    options = parser.parse_args()
    application = QApplication([])
    prepare(application)
    print("| Corpus | The first merges | The last merges | A jump | A whole count | Played, with / without |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        window = make_window(config_folder=Path(scratch), state_folder=Path(scratch))
        window.resize(1366, 768)
        window.show()
        window.files.start([])
        run_until_idle(window)
        for corpus in options.corpora:
            print(f"| {' | '.join(measure(window, unpacked(corpus, Path(scratch))))} |")
        window.close()


if __name__ == "__main__":
    main()
