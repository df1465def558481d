"""Installs every runtime dependency at its declared lower bound, and uses this checkout with them.

It starts the window without a screen, trains in it, opens each panel, and runs the commands that need the
other dependencies. Run it with the oldest Python that the project supports, after changing a bound:

    python tests/packaging/check_lower_bounds.py
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
import venv
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 300  # seconds


def lowest_versions():
    """Turns each requirement, such as "numpy>=2.0,!=2.1", into one for just its lower bound."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = []
    for requirement in project["dependencies"] + project["optional-dependencies"]["parquet"]:
        found = re.fullmatch(r"([\w.-]+)>=([\w.]+)[^;]*(;.*)?", requirement)
        assert found, f"{requirement} has no lower bound"
        pins.append(f"{found[1]}=={found[2]}{found[3] or ''}")
    return pins


def use_the_window(home):
    from PySide6.QtWidgets import QApplication

    from bpe_explorer.ui.application import make_window, prepare
    from bpe_explorer.ui.error_guard import show_unexpected_errors
    from bpe_explorer.ui.panel_id import PanelId

    application = QApplication([])
    prepare(application)
    errors = []
    show_unexpected_errors(errors.append)
    window = make_window(config_folder=home / "config", state_folder=home / "state")
    window.show()
    window.files.start([ROOT / "resources/samples/library.txt"])

    def wait_until(condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert not errors and time.monotonic() < deadline, errors or "the window took too long"
            application.processEvents()
            time.sleep(0.01)

    workspace = window.state.workspace
    wait_until(
        lambda: workspace.project and workspace.project.name == "library.txt" and not workspace.progress
    )
    assert workspace.project.tokenizer.last_step > 100
    wait_until(lambda: "pyqtgraph" in sys.modules)
    for panel in PanelId:
        window.places.bring_up(panel)
        later = time.monotonic() + 0.5
        wait_until(lambda later=later: time.monotonic() > later)
        window.grab()
    window.close()
    application.aboutToQuit.emit()
    assert not errors, errors


def tiny_sentencepiece_model():
    """The protobuf of <unk>, ▁ and a, with every other setting at its default."""

    def field(tag, data):
        return bytes([tag, len(data)]) + data

    unknown = field(0x0A, b"<unk>") + b"\x18\x02"
    pieces = [unknown, field(0x0A, "▁".encode()), field(0x0A, b"a")]
    return b"".join(field(0x0A, piece) for piece in pieces) + field(0x12, b"\x18\x01") + field(0x1A, b"")


def use_the_commands(home):
    import pyarrow
    from pyarrow import parquet

    def run(*arguments):
        return subprocess.check_output(
            [sys.executable, "-m", "bpe_explorer", *arguments], cwd=home, text=True
        )

    rows = [{"text": "lower slower"}] * 9
    parquet.write_table(pyarrow.Table.from_pylist(rows), home / "rows.parquet")
    zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    (home / "rows.json.zst").write_bytes(zstd.compress(json.dumps(rows).encode()))
    run("train", "rows.parquet", "rows.json.zst", "--preset", "sentencepiece", "-o", "rows.bpex")
    assert len(json.loads(run("encode", "rows.bpex", "lower", "--json"))["tokens"]) == 1
    (home / "tiny.model").write_bytes(tiny_sentencepiece_model())
    assert run("encode", "tiny.model", "a").split() == ["1", "2"]
    (home / "chat.json").write_text('[{"role": "user", "content": "lower"}]')
    assert "<|im_start|>user" in run("compare", "rows.bpex", "--chat", "chat.json", "--json")
    import_module("bpe_explorer.project.hub.download")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--venv", type=Path, help="keep the virtual environment in this folder, to reuse it")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        use_the_commands(options.inside)
        try:
            use_the_window(options.inside)
        finally:
            sys.excepthook = (
                sys.__excepthook__
            )  # The window's own hook would keep a failure off the terminal.
        return

    with tempfile.TemporaryDirectory() as home:
        folder = options.venv or Path(home, "venv")
        python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        if not python.exists():
            venv.create(folder, with_pip=True)
        subprocess.check_call([python, "-m", "pip", "install", "--quiet", *lowest_versions()])
        environment = os.environ | {"PYTHONPATH": str(ROOT), "QT_QPA_PLATFORM": "offscreen"}
        environment |= {"HOME": home, "XDG_STATE_HOME": home, "XDG_CACHE_HOME": home}
        subprocess.check_call([python, __file__, "--inside", home], env=environment)
    print("The window and the commands work with", ", ".join(lowest_versions()))


if __name__ == "__main__":
    main()
