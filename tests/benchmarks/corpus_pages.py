"""How long the Corpus tab takes to show a page of a very large corpus, which is made by repeating a text.

python tests/benchmarks/corpus_pages.py CORPUS [--gigabytes 2] [--as plain|one-line|jsonl]
"""

import argparse
import json
import random
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from processes import SIZE, unpacked
from PySide6.QtCore import QEventLoop, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSlider, QApplication
from window import run_until_idle, summary, timed, wait

from bpe_explorer.core.settings import Settings
from bpe_explorer.corpus.corpus import Corpus, stamp_of
from bpe_explorer.project.training import train_project
from bpe_explorer.ui.application import make_window, prepare
from bpe_explorer.ui.panel_id import PanelId

WINDOW_SIZE = 1366, 768
JUMPS = 60
PAGES_DOWN = 100
MILLISECONDS_BETWEEN_JUMPS = 150  # By then the counting of lines has begun.


def repeated(text, layout, size, folder):
    """Write the text again and again until the file has this size, and return the file."""
    if layout == "jsonl":
        paragraphs = text.decode(errors="replace").split("\n\n")
        text = "".join(json.dumps({"text": paragraph}) + "\n" for paragraph in paragraphs).encode()
    elif layout == "one-line":
        text = b" ".join(text.splitlines())
    path = folder / ("large.jsonl" if layout == "jsonl" else "large.txt")
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(text)
    return path


def with_large_corpus(corpus, large):
    """Train on the text once, and put the large file in its place. Training on that would add nothing."""
    project = yield from train_project(Corpus.of_files([corpus]), Settings.of(vocabulary_size=SIZE))
    stamp = stamp_of(large)
    as_read = replace(Corpus.of_files([large]), size=stamp[0], files=(large,), stamps=(stamp,))
    return project.with_original(replace(project.family.original, corpus=as_read))


def until_new_page(tab, move):
    """Milliseconds from the move until another page has been painted."""
    page = tab.view.page
    started = time.perf_counter()
    move()
    while tab.view.page is page:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()
    assert tab.view.layer().trace is tab.view.page.tokens.on_page
    return 1000 * (time.perf_counter() - started)


def jump_times(tab):
    """The lines are still being counted during most of these, as they are for a user."""
    bar = tab.view.corpus_bar
    places = random.Random(0)

    def jump():
        bar.setSliderPosition(places.randrange(bar.maximum()))
        bar.triggerAction(QAbstractSlider.SliderAction.SliderMove)

    times = []
    for _ in range(JUMPS):
        times.append(until_new_page(tab, jump))
        wait(MILLISECONDS_BETWEEN_JUMPS)
    return times


def measure(window, corpus, large):
    workspace = window.state.workspace
    workspace.load(with_large_corpus(corpus, large))
    run_until_idle(window)
    (holder,) = (row.widget for row in window.panels.rows if row.panel is PanelId.CORPUS)
    tab = holder.content
    megabytes_before = peak_megabytes()
    first_page = until_new_page(tab, lambda: window.panels.wanted.emit(PanelId.CORPUS))
    jumps = jump_times(tab)
    stall = run_until_idle(window)
    pages_down = timed([lambda: QTest.keyClick(tab.view, Qt.Key.Key_PageDown)] * PAGES_DOWN)
    return [
        f"{large.stat().st_size / 1e9:.1f} GB",
        f"{first_page:.0f} ms",
        summary(jumps),
        summary(pages_down),
        f"{stall:.0f} ms",
        f"{peak_megabytes() - megabytes_before:.0f} MB",
    ]


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--as", dest="layout", choices=["plain", "one-line", "jsonl"], default="plain")
    options = parser.parse_args()
    application = QApplication([])
    prepare(application)
    print("| Corpus | First page | A jump | Page Down | Longest stall while counting lines | Peak grew by |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        corpus = unpacked(options.corpus, folder)
        large = repeated(corpus.read_bytes(), options.layout, options.gigabytes * 1e9, folder)
        window = make_window(config_folder=folder, state_folder=folder)
        window.show()
        window.resize(*WINDOW_SIZE)
        window.files.start([])
        run_until_idle(window)
        print(f"| {' | '.join(measure(window, corpus, large))} |")
        window.close()


if __name__ == "__main__":
    main()
