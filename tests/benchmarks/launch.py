"""The time from starting Python to a usable window, beside a bare PySide6 and pyqtgraph window.

python tests/benchmarks/launch.py

Ours is usable when its sample is trained and the text is painted in its colours. It loads pyqtgraph only
after that, so the time until the chart is painted is given too, and what loading it first would cost.
"""

import argparse
import os
import statistics
import sys
import tempfile

from processes import measure

BARE = """
import os
from PySide6.QtWidgets import QApplication, QMainWindow
import pyqtgraph

class Plot(pyqtgraph.PlotWidget):
    def paintEvent(self, event):
        super().paintEvent(event)
        os._exit(0)

application = QApplication([])
window = QMainWindow()
window.setCentralWidget(Plot())
window.resize(1280, 720)
window.show()
application.exec()
"""
OURS = """
import os
from bpe_explorer.__main__ import main
from PySide6.QtWidgets import QApplication

def exit_if_there_is_text(layer, *_):
    if layer.cells:
        os._exit(0)

def run_until_coloured(application):
    from bpe_explorer.ui.editor.token_layer import TokenLayer
    TokenLayer.paint = exit_if_there_is_text
    return run()

run = QApplication.exec
QApplication.exec = run_until_coloured
main()
"""
OURS_WITH_PYQTGRAPH_FIRST = OURS.replace("\nmain()", "\nimport pyqtgraph\nmain()")
OURS_UNTIL_THE_CHART = """
import os
from bpe_explorer.__main__ import main
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

def exit_if_there_is_a_chart():
    for window in QApplication.topLevelWidgets():
        if hasattr(window, "panels") and window.panels.chart.view.area:
            window.panels.chart.view.repaint()
            os._exit(0)

def run_until_charted(application):
    timer = QTimer(interval=5, timeout=exit_if_there_is_a_chart)
    timer.start()
    return run()

run = QApplication.exec
QApplication.exec = run_until_charted
main()
"""
PROGRAMS = {
    "A bare window": BARE,
    "Ours": OURS,
    "Ours, with its chart": OURS_UNTIL_THE_CHART,
    "Ours, if it loaded pyqtgraph first": OURS_WITH_PYQTGRAPH_FIRST,
}


def seconds_for(program):
    """Return the seconds that a first launch of the program takes: by the clock, and of the CPU."""
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home, OPENBLAS_NUM_THREADS="1")
        before = os.times()
        seconds, _ = measure([sys.executable, "-c", program])
        after = os.times()
    return (
        seconds,
        after.children_user + after.children_system - before.children_user - before.children_system,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    clock_times = {name: [] for name in PROGRAMS}
    cpu_times = {name: [] for name in PROGRAMS}
    for _ in range(parser.parse_args().runs):
        for name, program in PROGRAMS.items():
            clock_seconds, cpu_seconds = seconds_for(program)
            clock_times[name].append(clock_seconds)
            cpu_times[name].append(cpu_seconds)
    bare = statistics.median(clock_times["A bare window"])
    print("| Launch | Time | Ratio | CPU time |\n|---|---|---|---|")
    for name in PROGRAMS:
        seconds = statistics.median(clock_times[name])
        cpu_seconds = statistics.median(cpu_times[name])
        print(f"| {name} | {seconds:.2f} s | {seconds / bare:.2f} | {cpu_seconds:.2f} s |")


if __name__ == "__main__":
    main()
