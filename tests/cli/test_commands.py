import gzip
import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from command_line import run_for_bytes
from references import HuggingFace, family_json
from support import FIVE_WORDS, lines_of

import bpe_explorer
from bpe_explorer.cli.command_table import COMMANDS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    (folder / "words.txt").write_text(lines_of(FIVE_WORDS))
    (folder / "empty.txt").touch()
    (folder / "binary").write_bytes(bytes(range(256)))
    (folder / "runaway.txt").write_text("a" * 80 + "!")
    output(folder, "train", "words.txt", "-o", "five.bpex", "--preset", "classic", "--merges", "6")
    output(folder, "train", "words.txt", "-o", "bytes.json", "--special", "<s>", "--vocab-size", "260")
    (folder / "damaged.bpex").write_bytes((folder / "five.bpex").read_bytes()[:-40])
    return folder


def run(folder, *arguments, stdin=None):
    return run_for_bytes(*arguments, folder=folder, stdin=stdin)


def output(folder, *arguments, stdin=None):
    result = run(folder, *arguments, stdin=stdin)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


def test_version(folder):
    assert output(folder, "--version").decode().split() == ["bpe-explorer", bpe_explorer.__version__]


def test_decode_checks_ids_as_they_were_given(folder):
    tokenizer = bpe_explorer.load(folder / "bytes.json")
    merge = tokenizer.merges[0]
    given = [merge.left.id, merge.right.id]
    printed = f"tensor([[-100, {given[0]}, {given[1]}]])"
    assert run(folder, "decode", "bytes.json", printed).stdout == merge.token.data
    result = run(folder, "decode", "bytes.json", printed, "--check", "--json")
    check = json.loads(result.stdout)
    assert (result.returncode, check["canonical"], check["ids"]) == (0, False, [-100, merge.token.id])
    (difference,) = check["differences"]
    assert "(step 1)" in difference.pop("message")
    assert difference == {"start": 0, "end": 2, "given": given, "canonical": [merge.token.id]}
    unknown = run(folder, "decode", "bytes.json", *map(str, given), "9999", "--check")
    assert unknown.returncode == 2 and b"Unknown id 9999" in unknown.stderr
    assert unknown.stdout.startswith(merge.token.data) and b"(step 1)" in unknown.stdout


def test_only_the_rows_that_end_in_a_trap_are_warned_of(tmp_path):
    tokenizer = bpe_explorer.train(text="to be to be to be", preset="gpt2", merges=4)
    tokenizer.save(tmp_path / "be.bpex")
    # "to b" could become "to be", but only if its word went on. After "to ", a word would take the space.
    rows = [tokenizer.encode(text).tolist() for text in ("to b", "to ")]
    warnings = run(tmp_path, "decode", "be.bpex", rows, "--check", "--json").stderr.decode()
    assert "Row 2: Warning: the text ends in a space" in warnings and "Row 1" not in warnings
    report = run(tmp_path, "decode", "be.bpex", rows, "--check").stdout.decode()
    assert report.count("Warning") == 1 and "ends safely" not in report
    assert b"ends safely" in output(tmp_path, "decode", "be.bpex", rows[0], "--check")
    assert json.loads(output(tmp_path, "decode", "be.bpex", rows[0], "--check", "--json"))["canonical"]


def test_explain_draws_the_diagram_in_a_file_or_on_standard_output(folder):
    assert b"alk" in output(folder, "explain", "five.bpex", "talking", "--svg", "talking.svg")
    drawn = (folder / "talking.svg").read_bytes()
    words = {each.text for each in ElementTree.fromstring(drawn).iter()}
    assert {*"talking", *"12356", "</w>"} <= words and "4" not in words
    assert output(folder, "explain", "five.bpex", "talking", "--svg", "-") == drawn
    assert run(folder, "explain", "five.bpex", "talking", "--svg", "five.bpex").returncode == 2


def test_merges(folder):
    rows = json.loads(output(folder, "merges", "five.bpex", "--json"))
    assert rows[3] == {
        "step": 4,
        "left": {"id": 9, "text": "t", "hex": "74"},
        "right": {"id": 11, "text": "</w>", "hex": ""},
        "token": {"id": 15, "text": "t</w>", "hex": "74"},
        "count": 14,
        "tied": False,
    }
    assert output(folder, "merges", "five.bpex").splitlines()[0] == b"1\ti\tn\tin\t12\t28\t"
    unknown = json.loads(output(folder, "merges", "bytes.json", "--json"))[0]
    assert (unknown["count"], unknown["tied"]) == (None, None)


def test_step(folder):
    answer = json.loads(output(folder, "step", "five.bpex", "3", "--top", "2", "--json", "--svg", "step.svg"))
    assert (answer["step"], answer["token"]["text"], answer["count"], answer["tied"]) == (3, "al", 21, False)
    assert [
        (pair["left"]["text"], pair["right"]["text"], pair["count"]) for pair in answer["candidates"]
    ] == [
        ("a", "l", 21),
        ("t", "</w>", 14),
    ]
    assert answer["words"] == [
        {"text": word, "count": FIVE_WORDS[word], "occurrences": 1} for word in ("walk", "salt", "talking")
    ]
    changes = [
        (each["left"]["text"], each["right"]["text"], each["before"], each["after"])
        for each in answer["changes"]
    ]
    assert changes[:3] == [("a", "l", 21, 0), ("l", "k", 13, 0), ("al", "k", 0, 13)]
    drawn = {each.text for each in ElementTree.parse(folder / "step.svg").iter()}
    assert {"= 21", "13 → 0"} <= {text.strip("\u200e") for text in drawn if text}

    lines = [
        " ".join(line.split()) for line in output(folder, "step", "five.bpex", "1").decode().splitlines()
    ]
    assert {
        "“singing” 10 × 2",
        "in all 28",
        "“n” + “g” 22 → 0",
        "and 7 more pairs; --top 0 lists all",
    } <= set(lines)


def test_encode(folder):
    assert output(folder, "encode", "five.bpex", "walking").split() == [b"10", b"16", b"17"]
    assert len(output(folder, "encode", "five.bpex", "--step", "0", "walking").split()) == 8
    assert output(folder, "encode", "bytes.json", "<s>", "--specials").split() == [b"0"]
    assert len(output(folder, "encode", "bytes.json", "--", "-x").split()) == 2
    assert json.loads(output(folder, "encode", "bytes.json", "é", "--json")) == {
        "ids": [128, 103],
        "tokens": [
            {"id": 128, "text": r"\xc3", "hex": "c3", "start": 0, "end": 1},
            {"id": 103, "text": r"\xa9", "hex": "a9", "start": 1, "end": 2},
        ],
    }


@pytest.mark.parametrize("data", [b"\xef\xbb\xbf walk\r\n\0\xff  ", b""])
def test_decode_writes_the_exact_bytes_that_encode_read(folder, data):
    ids = output(folder, "encode", "bytes.json", "--file", "-", stdin=data)
    assert output(folder, "decode", "bytes.json", "--file", "-", stdin=ids) == data
    assert output(folder, "decode", "bytes.json", *ids.decode().split(), stdin=b"") == data


def test_explain(folder):
    answer = json.loads(output(folder, "explain", "five.bpex", "walking", "--step", "4", "--json"))
    assert [token["text"] for token in answer["tokens"]] == ["w", "al", "k", "ing", "</w>"]
    assert [tuple(merge.values()) for merge in answer["merges"]] == [(1, 4, 6), (2, 4, 7), (3, 1, 3)]
    assert [
        (boundary["offset"], boundary["reason"], boundary["steps"]) for boundary in answer["boundaries"]
    ] == [
        (1, "too-rare", []),
        (3, "later-step", [5]),
        (4, "too-rare", []),
        (7, "later-step", [6]),
    ]
    assert answer["summary"]["cause"] == "later-step" and "3 tokens at step 6" in answer["summary"]["message"]
    assert [row["step"] for row in answer["rounds"]] == [1, 2, 3]
    assert answer["rounds"][-1]["tokens"] == ["w", "al", "k", "ing", "</w>"]
    printed = output(folder, "explain", "five.bpex", "walking").decode()
    assert printed.splitlines()[0] == "w|alk|ing</w>"
    assert printed.splitlines()[1].startswith("“walking” is not in the corpus")
    assert "  w alk ing </w>\n" in printed and "too-rare" not in printed
    assert json.loads(output(folder, "explain", "five.bpex", "", "--json"))["boundaries"] == []


def test_counts_from_standard_input_and_a_note_when_pairs_run_out(folder):
    result = run(folder, "train", "-", "--counts", "-o", "big.bpex", stdin=b"ab 3000000000\ncd 7\n")
    assert (result.returncode, result.stdout) == (0, b"")
    assert b"Stopped after 2 merges: the pairs ran out" in result.stderr
    assert json.loads(output(folder, "merges", "big.bpex", "--json"))[0]["count"] == 3_000_000_000


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train gone.txt -o x.bpex", "gone.txt does not exist"),
        ("train empty.txt -o x.bpex", "empty.txt is empty"),
        ("train binary -o x.bpex", "binary file"),
        ("train words.txt -o x.bpex --pattern (", "not a valid regular expression"),
        ("train runaway.txt -o x.bpex --pattern (a|aa)+$", "ran away"),
        ("train words.txt -o x.bpex --vocab-size 100", "smaller than the alphabet of 256"),
        ("train words.txt -o x.bpex --preset gpt5", "no preset 'gpt5'"),
        ("train words.txt -o x.txt", "names no format"),
        ("train bytes.json -o bytes.json", "one of the files that this came from"),
        ("train words.txt -o x.tiktoken --preset raw", "only byte-level"),
        ("train words.txt", "required"),
        ("encode five.bpex a --step 7", "no step 7"),
        ("step five.bpex 7", "no merge 7"),
        ("encode words.txt a", "not a project"),
        ("decode five.bpex 18", "Unknown id 18"),
        ("decode five.bpex x", "not a token id"),
        ("merges damaged.bpex", "damaged project"),
        ("trian", "did you mean train"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(folder, command, cause):
    result = run(folder, *command.split())
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, b"", 1)
    assert cause in result.stderr.decode()
    assert not list(folder.glob("x.*")) + list(folder.glob(".*"))


def test_python_gives_the_same_ids_as_an_array(folder):
    ids = bpe_explorer.load(folder / "five.bpex").encode("walking")
    assert isinstance(ids, np.ndarray)
    assert ids.tolist() == [10, 16, 17]


def test_commands_do_not_import_qt(folder):
    script = "import sys; from bpe_explorer.__main__ import main; main(); print('PySide6' in sys.modules)"
    command = [sys.executable, "-c", script, "explain", "five.bpex", "walking"]
    assert subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.split()[-1] == b"False"


def test_the_template_is_added_on_request_and_its_tokens_have_no_place(folder, model_files):
    theirs = HuggingFace(family_json("bert"))
    printed = output(folder, "encode", model_files["bert"].parent, "Sea é", "--template")
    assert list(map(int, printed.split())) == theirs.encode("Sea é", template=True)
    tokens = json.loads(output(folder, "encode", model_files["bert"], "é", "--template", "--json"))["tokens"]
    assert [(token["text"], token.get("end")) for token in tokens] == [
        ("<s>", None),
        ("e", 2),
        ("</s>", None),
    ]


def test_unknown_ranks_take_a_pattern(folder, model_files):
    refused = run(folder, "encode", model_files["ranks"], "hel")
    assert (refused.returncode, b"Give --pattern" in refused.stderr) == (2, True)
    assert output(folder, "encode", model_files["ranks"], "hel", "--pattern", "gpt2").split() == [b"257"]


def test_convert_writes_a_step_or_says_why_not(folder):
    assert (
        run(folder, "convert", "five.bpex", "four", "--format", "subword-nmt", "--step", "4").returncode == 0
    )
    assert (folder / "four").read_text("utf-8") == "#version: 0.1\ni n\nin g\na l\nt </w>\n"
    refused = run(folder, "convert", "five.bpex", "five.tiktoken")
    assert (refused.returncode, refused.stderr.count(b"\n"), (folder / "five.tiktoken").exists()) == (
        2,
        1,
        False,
    )


def test_explain_instead(folder):
    arguments = "explain", "five.bpex", "walking", "--instead"
    instead = json.loads(output(folder, *arguments, "walk|ing", "--json"))["instead"]
    assert [
        (each["text"], each["id"] is None, each["end"], each["reason"]) for each in instead["tokens"]
    ] == [
        ("walk", True, 4, "not-in-vocabulary"),
        ("ing</w>", False, 7, "none"),
    ]
    assert [[part["text"] for part in rule] for rule in instead["fixes"][0]["add"]] == [["w", "alk"]]
    assert "Add “w” + “alk” after the last merge." in output(folder, *arguments, "walk|ing").decode()
    refused = run(folder, *arguments, "walk|in")
    assert (refused.returncode, refused.stdout, refused.stderr.count(b"\n")) == (2, b"", 1)
    assert "spells “walkin”" in refused.stderr.decode()


@pytest.mark.parametrize("out", ["more.json", "more.bpex"])
def test_train_extend(folder, out):
    (folder / "quokka.txt").write_text("quokka\n" * 9)
    done = run(folder, "train", "quokka.txt", "--extend", "bytes.json", "--merges", "5", "-o", out)
    on_map = ["To get id_map.json, which leads back to the old ids, export a folder."]
    assert done.returncode == 0
    assert done.stderr.decode().splitlines() == (on_map if out == "more.json" else [])
    assert output(folder, "encode", out, "quokka") == b"264\n"
    assert output(folder, "encode", out, "singing") == output(folder, "encode", "bytes.json", "singing")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "x.json"], "Say how far"),
        (["-o", "x.json", "--vocab-size", "100"], "260 tokens already"),
        (["-o", "x.json", "--merges", "0"], "at least 1 merge"),
        (["-o", "x.json", "--merges", "1", "--preset", "gpt2"], "not allowed with"),
        (["-o", "bytes.json", "--merges", "1"], "one of the files that this came from"),
    ],
)
def test_extending_names_a_mistake(folder, arguments, cause):
    refused = run(folder, "train", "words.txt", "--extend", "bytes.json", *arguments)
    assert refused.returncode == 2 and cause in refused.stderr.decode()


def test_prune(folder):
    (folder / "walk.txt").write_text("walk\n" * 9)
    pruning = "prune", "bytes.json", "walk.txt", "-o", "pruned", "--vocab-size"
    done = run(folder, *pruning, "259", "--pin", "ing")
    assert done.returncode == 0 and b"Pruned away 1 token," in done.stderr
    assert len(json.loads((folder / "pruned/id_map.json").read_text())) == 259
    assert len(output(folder, "encode", "pruned", "ing").split()) == 1
    refused = run(folder, *pruning, "100")
    assert refused.returncode == 2 and b"because 257 must stay" in refused.stderr
    over_it = run(folder, "train", "walk.txt", "-o", "pruned", "--merges", "1")
    assert over_it.returncode == 0 and b"did not replace its id_map.json" in over_it.stderr


def test_a_script_is_told_how_many_characters_were_added(tmp_path, model_files):
    (tmp_path / "new.txt").write_text("ሰላም ሰላም ሰላም", "utf-8")
    extending = "train", "new.txt", "--extend", model_files["sentencepiece"], "--add-characters"
    done = run(tmp_path, *extending, "--merges", "1", "-o", "new.model")
    assert b"Added 3 characters and 1 merge," in done.stderr and b"To get id_map.json" in done.stderr


def test_the_options_for_reading_a_corpus(tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "a.csv").write_bytes("en,fr\nsummer,ÉTÉ\n".encode("cp850"))
    (tmp_path / "texts" / "b.txt").write_text("left out")
    reading = "texts", "--include", "*.csv", "--encoding", "cp850", "--weight", "texts=4", "--preset", "raw"
    refused = run(tmp_path, "train", *reading, "-o", "a.json")
    assert refused.stderr.endswith(b"Choose one of: en, fr. Give it with --column.\n")
    output(tmp_path, "train", *reading, "--column", "FR", "--lowercase", "--merges", "2", "-o", "a.bpex")
    last = json.loads(output(tmp_path, "merges", "a.bpex", "--json"))[-1]
    assert (last["token"]["text"], last["count"]) == ("été", 4)
    onto_input = run(tmp_path, "train", *reading, "--column", "fr", "-o", "texts/a.csv")
    assert b"one of the files that this came from" in onto_input.stderr


def test_gzipped_json_lines_on_standard_input(tmp_path):
    run(tmp_path, "train", "-", "-o", "a.bpex", stdin=gzip.compress(b'{"text": "ab"}\n' * 3))
    assert output(tmp_path, "merges", "a.bpex").split() == [b"1", b"a", b"b", b"ab", b"256", b"3"]


def test_an_export_does_not_overwrite_the_file_on_standard_input(tmp_path):
    (path := tmp_path / "own.csv").write_text("text\nab ab\n")
    with path.open("rb") as stdin:
        command = [sys.executable, "-m", "bpe_explorer", "train", "-", "-o", path]
        assert subprocess.run(command, stdin=stdin, capture_output=True, timeout=120).returncode == 2
    assert path.read_text("utf-8") == "text\nab ab\n"


def test_the_programs_help_lists_the_commands_without_importing_them(folder):
    command = [sys.executable, "-X", "importtime", "-m", "bpe_explorer", "--help"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert all(f"\n  {name} " in result.stdout for name in COMMANDS)
    assert "cli.command_table" in result.stderr
    assert "cli.commands" not in result.stderr and "numpy" not in result.stderr
