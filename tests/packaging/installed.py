"""An installed copy of the program, and what every such copy must be able to do."""

import gzip
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXPORTS = ("out.json", "out.tiktoken", "folder")


@dataclass(frozen=True)
class Installed:
    command: list  # starts it in `home`, and with `home` as the user's own folder
    home: Path
    package: Path  # its bpe_explorer folder
    environment: dict

    def run(self, *arguments):
        done = subprocess.run(
            [*self.command, *arguments], cwd=self.home, env=self.environment, capture_output=True, timeout=300
        )
        assert done.returncode == 0, f"{arguments} failed: {done.stderr.decode()}"
        return done.stdout.decode()


def check_files(package, sources):
    """Every module, resource and page of the manual is there."""
    for source in sources:
        top, inner = source.parts[0], Path(*source.parts[1:])
        if top == "bpe_explorer" and source.suffix == ".py":
            assert any((package / inner).parent.glob(f"{source.stem}.*")), f"{source} is missing"
        elif top == "resources":
            assert (package / source).is_file(), f"{source} is missing"
        elif top == "docs" and source.suffix in (".md", ".png"):
            assert (package / "resources" / source).is_file(), f"{source} is missing"


def check_commands(program):
    corpus = (ROOT / "resources/samples/library.txt").read_bytes()
    (program.home / "corpus.txt.gz").write_bytes(gzip.compress(corpus))
    program.run("train", "corpus.txt.gz", "-o", "library.bpex", "--merges", "300")
    assert len(json.loads(program.run("merges", "library.bpex", "--json"))) == 300
    text = "the island library"
    ids = program.run("encode", "library.bpex", text).split()
    assert 3 <= len(ids) < 9 and program.run("decode", "library.bpex", *ids) == text
    assert json.loads(program.run("explain", "library.bpex", " bookshelf", "--json"))["merges"]
    for export in EXPORTS:
        program.run("convert", "library.bpex", export)
        assert program.run("encode", export, text).split() == ids
    assert "Hindi" in program.run("compare", "library.bpex", "--languages")
    # The template runs in a second process.
    settings = {"chat_template": "{{ messages[0].content * 7 }}"}
    (program.home / "folder/tokenizer_config.json").write_text(json.dumps(settings))
    (program.home / "chat.json").write_text(json.dumps([{"role": "user", "content": "ab"}]))
    assert "ab" * 7 in program.run("compare", "folder", "--chat", "chat.json", "--json")


def check_window(program, file, picture):
    """Opens the file, and gives the paths of all that the window's process has loaded."""
    process = subprocess.Popen(
        [*program.command, file], cwd=program.home, env=program.environment, stderr=subprocess.PIPE, text=True
    )
    try:
        # The title names a corpus only when it has been trained on.
        search = ["xdotool", "search", "--onlyvisible", "--name", f"^{file.partition('.')[0]}.*BPE Explorer"]
        screen, due = os.environ | {"DISPLAY": program.environment["DISPLAY"]}, time.monotonic() + 120
        while subprocess.run(search, env=screen, capture_output=True).returncode:
            assert process.poll() is None, f"the window did not open: {process.stderr.read()}"
            assert time.monotonic() < due, f"the window did not open {file}"
            time.sleep(0.2)
        time.sleep(3)  # for the panels to fill, or fail to
        subprocess.run(["import", "-window", "root", picture], env=screen, check=True)
        maps = Path(f"/proc/{process.pid}/maps").read_text()
        process.terminate()
        said = process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert process.returncode == 0 and "Traceback" not in said, f"status {process.returncode}: {said}"
    assert not [log.read_text() for log in program.home.rglob("errors.log")]
    return {Path(line[line.index("/") :]) for line in maps.splitlines() if ".so" in line}
