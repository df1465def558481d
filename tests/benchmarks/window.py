"""How long the GUI thread stalls during training, and how long a step or a key takes to repaint.

python tests/benchmarks/window.py CORPUS...
"""

import argparse
import random
import statistics
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import cycle, islice, pairwise
from pathlib import Path

from processes import SIZE, unpacked
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from bpe_explorer.core.settings import Settings
from bpe_explorer.ui.application import prepare
from bpe_explorer.ui.state.preferences import Preferences
from bpe_explorer.ui.window.main_window import MainWindow

KEY_MILLISECONDS = 40, 300  # between two keys: some come in a burst, and some as the other panels catch up


def run_until_idle(window):
    """The longest time, in milliseconds, for which a 1 ms timer could not fire."""
    loop, ticks = QEventLoop(), [time.perf_counter()]
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)

    def tick():
        ticks.append(time.perf_counter())
        if len(ticks) > 100 and window.workspace.worker.idle:
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return 1000 * max(later - earlier for earlier, later in pairwise(ticks))


def timed(changes):
    """Milliseconds from each change until everything it made dirty has been painted."""
    times = []
    for change in changes:
        started = time.perf_counter()
        change()
        QApplication.processEvents()
        QApplication.processEvents()  # a layout may ask for another paint
        times.append(1000 * (time.perf_counter() - started))
    return times


def step_times(window, steps):
    window.workspace.set_step(steps[0])
    run_until_idle(window)
    return timed(lambda step=step: window.workspace.set_step(step) for step in steps[1:])


def key_times(window, keys=100):
    """From each key, in the middle of the text, until the editor has painted that text's tokens."""
    editor, times, gaps = window.text_panel.editor, [], random.Random(0)
    editor.place_cursor(len(window.text.data) // 2)
    run_until_idle(window)
    for key in islice(cycle("the quick brown fox "), keys):
        started = time.perf_counter()
        QTest.keyClick(editor, key)
        while editor.layer().trace.text is not window.text.data:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - started))
        wait(gaps.randint(*KEY_MILLISECONDS))
    return times


def wait(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def summary(times):
    return (
        f"{statistics.median(times):.1f} / {sorted(times)[len(times) * 95 // 100]:.1f} / {max(times):.1f} ms"
    )


def bare_repaint(text, like):
    """The peer: a plain editor as large as the whole window, repainting the same text."""
    editor = QPlainTextEdit(text, font=like.text_panel.editor.font())
    editor.resize(like.size())
    editor.show()
    times = timed([editor.viewport().update] * 60)
    editor.close()
    return statistics.median(times)


def question_stalls(window):
    """The longest stall while each tab answers, a merge is banned, and that is undone."""
    questions, stalls = window.questions, []
    window.workspace.go_to_merge(100)
    window.workspace.set_step(window.workspace.last_step)
    asks = [*questions.asks.values(), window.changes.ban, window.changes.undo]
    asks = [partial(window.places.search, "vocabulary"), *(ask.trigger for ask in asks)]
    for ask in (*asks, questions.asks["why"].trigger):
        QTimer.singleShot(5, ask)
        stalls.append(run_until_idle(window))
    window.text_panel.tabs.setCurrentIndex(0)
    window.chart_tabs.setCurrentIndex(0)
    return max(stalls)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--vocab-size", type=int, default=SIZE)
    options = parser.parse_args()
    application = QApplication([])
    prepare(application)
    print("| Corpus | Merges | Longest stall | One step | A jump | One step ÷ bare editor | Asking | A key |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        window = MainWindow(Preferences(Path(scratch), Path(scratch)))
        window.show()
        window.files.start([])
        run_until_idle(window)
        for corpus in (unpacked(corpus, Path(scratch)) for corpus in options.corpora):
            with corpus.open("rb") as stream:
                stream.seek(corpus.stat().st_size // 2)
                text = stream.read(1_000_000).decode(errors="ignore")
            window.text.replacement_wanted.emit(text)
            run_until_idle(window)
            window.corpus.form.show_settings(replace(Settings.of("gpt2"), vocabulary_size=options.vocab_size))
            window.files.open_paths([corpus])
            stall = run_until_idle(window)
            last = window.workspace.last_step
            steps, jumps = step_times(window, range(201)), step_times(window, range(200, last, last // 200))
            print(
                f"| {corpus.stem} | {last:,} | {stall:.0f} ms | {summary(steps)} | {summary(jumps)} "
                f"| {statistics.median(steps) / bare_repaint(text, window):.1f} "
                f"| {question_stalls(window):.0f} ms | {summary(key_times(window))} |"
            )
        window.close()


if __name__ == "__main__":
    main()
