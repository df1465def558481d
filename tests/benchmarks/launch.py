"""The time from starting Python to a usable window, beside a bare PySide6 and pyqtgraph window.

python tests/benchmarks/launch.py

Ours is usable when its sample is trained and the text is painted in its colours.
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


def seconds_for(program):
    seconds, _ = measure([sys.executable, "-c", program])
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    our_times = []
    bare_times = []
    for _ in range(parser.parse_args().runs):
        with tempfile.TemporaryDirectory() as home:
            os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home, OPENBLAS_NUM_THREADS="1")
            our_times.append(seconds_for(OURS))
            bare_times.append(seconds_for(BARE))
    ours = statistics.median(our_times)
    bare = statistics.median(bare_times)
    print(f"| Ours | Bare | Ratio |\n|---|---|---|\n| {ours:.2f} s | {bare:.2f} s | {ours / bare:.2f} |")


if __name__ == "__main__":
    main()
