"""Runs every command and code sample of the README and the manual as it stands, and follows each link."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pytest
import regex
from command_line import output_of
from support import sample_text, trained

import bpe_explorer
from bpe_explorer.analysis.forks.rule_list import parse_rules
from bpe_explorer.compare.conversation_file import conversation_in
from bpe_explorer.core.base.job import finish
from bpe_explorer.figures.step_measures import MEASURES
from bpe_explorer.lessons.facts import FACTS
from bpe_explorer.lessons.reading import LESSON_KEYS, PAGE_KEYS, TOKENIZER_KEYS
from bpe_explorer.ui.lessons.file_loading import read_and_prepare
from bpe_explorer.ui.panel_id import PanelId

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Elsewhere, the launcher would first install a whole environment.
IS_LAUNCHED = Path(sys.prefix) == ROOT / ".venv"
SOURCE_FOLDERS = ("bpe_explorer", "docs", "packaging", "tests")
PROGRAM = [sys.executable, "-m", "bpe_explorer"]
slow = pytest.mark.skipif("BPE_EXPLORER_SLOW" not in os.environ, reason="set BPE_EXPLORER_SLOW=1 to run this")


class Sample(NamedTuple):
    page: str
    language: str
    text: str


SAMPLES = [
    Sample(page.stem, *found)
    for page in PAGES
    for found in regex.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8"))
]
CLAIMED = []


def each_sample(language, *pages, holding="", lacking="\0"):
    chosen = [each for each in SAMPLES if each.language == language and each.page in pages]
    chosen = [each for each in chosen if holding in each.text and lacking not in each.text]
    assert chosen
    CLAIMED.extend(chosen)
    return pytest.mark.parametrize(
        "sample", [each.text for each in chosen], ids=[each.page for each in chosen]
    )


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, (command, done.stdout, done.stderr)
    return done.stdout


def commands_in(sample):
    return [shlex.split(line, comments=True) for line in sample.splitlines()]


@pytest.fixture
def folder(tmp_path, monkeypatch, model_files):
    """The current one, with the files that the samples speak of."""
    monkeypatch.chdir(tmp_path)
    for name in ("resources/samples", "path/to/a/model", "path/to/model"):
        shutil.copytree(ROOT / name if "samples" in name else model_files["gpt2"].parent, name)
    for name, size in (("library.bpex", 600), ("a.bpex", 600), ("b.bpex", 400)):
        bpe_explorer.train(text=sample_text("library"), vocab_size=size).save(name)
    for name, language in (("en.txt", "English"), ("hi.txt", "Hindi"), ("held-out.txt", "German")):
        shutil.copy(ROOT / "resources/parallel" / f"{language}.txt", name)
    Path("messages.json").write_text(json.dumps([{"role": "user", "content": "Hello"}]))
    Path("counts").write_text("piece,count\nthe,9\nthen,4\n")
    return tmp_path


@each_sample("sh", "README", "commands", "corpora", "formats", "training", lacking="--test")
def test_commands(sample, folder):
    launcher = [sys.executable, ROOT / "packaging/run.py"] if IS_LAUNCHED else PROGRAM
    for command in commands_in(sample):
        program, skipped = (PROGRAM, 1) if command[0] == "bpe-explorer" else (launcher, 2)
        assert command[:skipped] in (["bpe-explorer"], ["python3", "packaging/run.py"])
        output = run(*program, *command[skipped:])
        assert Path(command[command.index("-o") + 1]).stat().st_size if "-o" in command else output


@each_sample("sh", "README", holding="--test")
@pytest.mark.skipif(not IS_LAUNCHED or sys.platform != "linux", reason="needs the launcher's environment")
def test_the_launcher_opens_the_window_and_runs_tests(sample, tmp_path):
    (_, *opening), (_, *testing) = commands_in(sample)
    assert "1 passed" in run(
        sys.executable, *testing, "tests/test_library.py::test_using_it_imports_no_qt", cwd=ROOT
    )
    homes = {"XDG_CONFIG_HOME": str(tmp_path), "XDG_STATE_HOME": str(tmp_path)}
    with subprocess.Popen([sys.executable, *opening], cwd=ROOT, env=os.environ | homes) as window:
        deadline = time.monotonic() + 60
        while not any(tmp_path.rglob("*.json")) and window.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
        window.terminate()
    assert window.returncode == 0 and "geometry" in next(tmp_path.rglob("settings.ini")).read_text()


@each_sample("sh", "lessons")
def test_the_check_of_a_wrong_list(sample, folder):
    Path("my-merges.txt").write_text("i + n\na + l\n")
    ((_, *arguments),) = commands_in(sample)
    done = subprocess.run([*PROGRAM, *arguments], capture_output=True, encoding="utf-8")
    assert (
        done.returncode == 1 and "wrong at step 2" in done.stdout and done.stdout.count("this very list") == 2
    )


@each_sample("python", "README", "library")
def test_python(sample, folder):
    run(sys.executable, "-c", sample)


def claim(language, page):
    """Return all of a page's samples in this language, for a test that needs them together."""
    chosen = [each for each in SAMPLES if (each.language, each.page) == (language, page)]
    CLAIMED.extend(chosen)
    return [each.text for each in chosen]


(RESHAPING,) = [each for each in claim("sh", "forks") if "prune" in each]
(NEW_EMBEDDING,) = [each for each in claim("python", "forks") if "id_map" in each]


def test_a_model_is_carried_along(folder):
    for _, *arguments in commands_in(RESHAPING):
        run(*PROGRAM, *arguments)
    old = bpe_explorer.load("a.bpex")
    new = bpe_explorer.load("reshaped")
    old_table = np.random.default_rng(0).normal(size=(600, 4))
    np.save("embedding.npy", old_table)
    names = {}
    exec(NEW_EMBEDDING, names)
    assert names["new_table"].shape == (600, 4) and max(new.tokens) == 599
    (old_id,), (new_id,) = old.encode(" the"), new.encode(" the")
    assert (names["new_table"][new_id] == old_table[old_id]).all() and names["new_ids"][old_id] == new_id
    assert np.allclose(names["new_table"][599], old_table[old.encode(new.decode([599]))].mean(axis=0))


TOY_MODEL, TOY_TRAINER, TOY_ROW = claim("python", "architecture")
TOY_IMPORTS = """
from bpe_explorer.core.models.beginnings import Beginnings
from bpe_explorer.core.training.beginnings import build_beginnings, train_beginnings
"""


def test_the_toy_model_needs_only_its_two_files_and_its_row(tmp_path, monkeypatch):
    package = shutil.copytree(ROOT / "bpe_explorer", tmp_path / "bpe_explorer")
    (package / "core/models/beginnings.py").write_text(TOY_MODEL)
    (package / "core/training/beginnings.py").write_text(TOY_TRAINER)
    table = package / "model_table/table.py"
    table.write_text(
        table.read_text("utf-8").replace("\nMODELS = (", f"{TOY_IMPORTS}\nMODELS = ({TOY_ROW},"), "utf-8"
    )
    monkeypatch.chdir(tmp_path)  # `python -m` looks here first, and so runs the copy.
    Path("corpus.txt").write_text("low low lot")

    run(*PROGRAM, "train", "corpus.txt", "--model", "beginnings", "--vocab-size", "257", "-o", "toy.bpex")
    explained = json.loads(run(*PROGRAM, "explain", "toy.bpex", " lot", "--json"))
    # " l" begins two of the three pieces, so it takes the only place after the 256 bytes.
    assert [token["text"] for token in explained["tokens"]] == [" l", "o", "t"]


@each_sample("sh", "architecture")
def test_the_test_commands_name_what_exists(sample):
    for command in commands_in(sample):
        paths = [word for word in command if "/" in word]
        assert paths and all((ROOT / path).exists() for path in paths), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_source_files_that_a_page_names_exist(page):
    tracked = [path.as_posix() for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*.p[yx]*")]
    for name in regex.findall(r"`([\w/]+/\w+\.(?:py|pxd))`", page.read_text("utf-8")):
        assert "beginnings" in name or any(path.endswith(f"/{name}") for path in tracked), name


@each_sample("text", "commands")
def test_the_synopsis_has_only_options_that_exist(sample):
    for command, usage in regex.findall(r"(?m)^bpe-explorer (\w+)(.*(?:\n .*)*)", sample):
        offered = output_of(command, "--help").replace(",", " ").split()
        assert {*regex.findall(r"--[\w-]+", usage)} <= {*offered}, command


@each_sample("text", "forks")
def test_the_three_spellings_are_the_same_rules(sample):
    tokenizer = trained("the the", merges=0).tokenizer
    for start, end in ((0, 20), (20, 50), (50, None)):
        column = "\n".join(line[start:end].strip() for line in sample.splitlines())
        rules = [tuple(rule) for _, rule in parse_rules(tokenizer, column)]
        assert rules == [(b" ", b"t"), (b"h", b"e"), (b" t", b"he")]


@each_sample("toml", "lessons")
def test_the_lesson_is_filled_in(sample, tmp_path):
    """The counts are worked by hand from low 5, lower 2, newest 6 and widest 3."""
    (tmp_path / "endings.toml").write_text(sample, "utf-8")
    first, second, third = finish(read_and_prepare(tmp_path / "endings.toml")).scenes
    assert "“newest” occurs 6 times" in str(first.paragraphs[0])
    assert [choice.title for choice in first.choices if choice.is_right] == ["e + s"]
    assert str(second.paragraphs[0]).startswith("“es” + “t” occurred 9 times, and step 2 joined it.")
    assert "“low” “est</w>”: 2 tokens, where it began as 7 tokens" in str(third.paragraphs[0])


def test_the_page_on_lessons_names_every_key_fact_panel_and_measure():
    page = (ROOT / "docs/lessons.md").read_text("utf-8")
    names = [*LESSON_KEYS, *TOKENIZER_KEYS, *PAGE_KEYS, *PanelId, *(measure.key for measure in MEASURES)]
    assert [name for name in names if f"`{name}`" not in page] == []
    assert set(regex.findall(r"(?m)^\| `\{(\w+)", page)) == set(FACTS)


def assert_counts_train_as_the_text_does(count):
    documents = sample_text().split("\n\n")
    Path("documents.jsonl").write_text("".join(json.dumps({"text": each}) + "\n" for each in documents))
    Path("counts").unlink()
    count()
    run(*PROGRAM, "train", "counts", "--counts", "--preset", "gpt2", "--merges", "500", "-o", "counted.bpex")
    direct = bpe_explorer.train("documents.jsonl", preset="gpt2", merges=500)
    assert bpe_explorer.load("counted.bpex").merges == direct.merges


@each_sample("sql", "corpora")
def test_duckdb(sample, folder):
    assert_counts_train_as_the_text_does(lambda: duckdb.connect().execute(sample))


@slow
@each_sample("python", "corpora")
def test_spark(sample, folder):
    assert_counts_train_as_the_text_does(lambda: run(sys.executable, "-c", sample))


@slow
@each_sample("sh", "performance")
def test_benchmarks(sample, tmp_path):
    """On a small corpus. They check their own results against their peers'."""
    sources = sorted(Path(os.__file__).parent.glob("*.py"))
    (corpus := tmp_path / "corpus.txt").write_text(
        "".join(each.read_text("utf-8") for each in sources), "utf-8"
    )
    given = {
        "CORPUS…": corpus,
        "CORPUS": corpus,
        "TOKENIZERS": os.environ["BPE_EXPLORER_TOKENIZERS"],
        ".venv/bin/python": sys.executable,
    }
    for command in commands_in(sample):
        if command[0] == ".venv/bin/pip":
            command = [sys.executable, "-m", "pip", *command[1:], "--dry-run"]
        assert run(*(given.get(word, word) for word in command), cwd=ROOT)


@slow
@each_sample("sh", "install")
def test_installs(sample, tmp_path):
    ways = {"build_linux": "bundle", "dist/": "wheel", "git+": "git", "install .": "no-compiler"}
    way = next(way for word, way in ways.items() if word in sample)
    assert "passed" in run(
        sys.executable, ROOT / "tests/packaging/check_installs.py", way, "--output", tmp_path
    )


@each_sample("json", "compare")
def test_the_chat_request_is_read_whole(sample):
    request = conversation_in(sample).as_request()
    assert len(request["messages"]) == 3 and request["tools"] and request["enable_thinking"] is False


def test_no_sample_is_left_out():
    assert sorted(CLAIMED) == sorted(SAMPLES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in regex.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = regex.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [regex.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]
