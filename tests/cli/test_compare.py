import json
import shutil

import pytest
from command_line import run_for_text
from references import family_json
from support import FIVE_WORDS, lines_of


def run(folder, line):
    return run_for_text(*line.split(), folder=folder)


def rows(folder, line):
    result = run(folder, f"{line} --json")
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    for name, text in {
        "words.txt": lines_of(FIVE_WORDS),
        "one.txt": "walking salt\n",
        "two.txt": "walk\nsinging\n",
        "empty.txt": "",
        "chat.json": '[{"role": "user", "content": "walk"}]',
    }.items():
        (folder / name).write_text(text, "utf-8", newline="\n")
    for model in ("bpe", "word", "wordpiece"):
        run(
            folder, f"train words.txt -o {model}.bpex --preset classic --merges 6 --model {model}"
        ).check_returncode()
    return folder


def test_each_tokenizer_is_measured_on_each_file(folder):
    found = rows(folder, "compare bpe.bpex word.bpex --file one.txt --file two.txt --price 2 --price 4")
    # w|alk|ing s|al|t, and w|alk|</w> s|ing|ing; or a token for each word.
    assert [(each["tokenizer"], each["file"], each["tokens"]) for each in found] == [
        ("bpe.bpex", "one.txt", 6),
        ("word.bpex", "one.txt", 2),
        ("bpe.bpex", "two.txt", 6),
        ("word.bpex", "two.txt", 2),
    ]
    assert [found[1][key] for key in ("bytes_per_token", "unknown_rate", "renyi_alpha", "cost")] == [
        6.5,
        0.5,
        2.5,
        8e-6,
    ]


def test_windows_line_ends_are_remarked_on_and_can_be_kept(folder):
    (folder / "windows.txt").write_bytes(b"walk\r\nsinging\r\n")
    line = "compare bpe.bpex --file windows.txt --file two.txt"
    assert run(folder, line).stderr == "The CRLF or CR line ends of windows.txt are counted as LF.\n"
    windows, clean = (each.split(",")[2:] for each in run(folder, f"{line} --csv").stdout.splitlines()[1:])
    assert windows == clean
    assert [each["bytes"] for each in rows(folder, f"{line} --keep-line-ends")] == [15, 13]


def test_the_bundled_languages_are_relative_to_english_and_marked_as_model_written(folder):
    found = {each["file"]: each for each in rows(folder, "compare bpe.bpex --languages --patches 1")[1::2]}
    assert found["Hindi"]["relative_cost"] == found["Hindi"]["bytes"] / found["English"]["bytes"]
    assert "written by a language model" in run(folder, "compare bpe.bpex --languages --markdown").stdout


def test_a_text_under_more_rows(folder):
    found = rows(folder, "compare bpe.bpex --text walking --step 2 --dropout 1 --dynamic 1 --patches 3")
    assert [each["split"] for each in found] == [
        "w|alk|ing</w>",
        "w|a|l|k|ing|</w>",
        "w|a|l|k|i|n|g|</w>",
        "walk|ing</w>",
        "wal|kin|g",
    ]
    assert rows(folder, "compare bpe.bpex --text walking --context 2")[0]["cut_off_at"] == 4


def test_fairness_is_the_costliest_file_over_the_cheapest(folder):
    (folder / "short.txt").write_text("walk")  # w|alk|</w>
    (folder / "long.txt").write_text("walking singing salk")  # w|alk|ing</w> s|ing|ing</w> s|alk|</w>
    line = "compare bpe.bpex --file one.txt --file short.txt --file long.txt"
    assert "costliest_over_cheapest" not in rows(folder, line)[0]
    assert {each["costliest_over_cheapest"] for each in rows(folder, f"{line} --relative-to one.txt")} == {
        9 / 3
    }
    heading = run(folder, f"{line} --relative-to one.txt --csv").stdout.splitlines()[0]
    assert heading.startswith("\ufeffTokenizer,") and heading.endswith(",Over,Round trip,Costliest/cheapest")


def test_sizes_of_several_tokenizers_are_in_one_table(folder):
    found = rows(folder, "compare bpe.bpex wordpiece.bpex --sizes --file one.txt --step 0")
    assert {each["tokenizer"] for each in found} == {"bpe.bpex", "wordpiece.bpex"}
    assert (found[1]["file"], found[1]["vocabulary_size"], found[1]["tokens"]) == ("one.txt", 12, 13)


def test_sizes_vocabularies_and_chat(folder):
    sizes = rows(folder, "compare bpe.bpex --sizes --file one.txt --width 10")
    assert [(each["vocabulary_size"], each["tokens"], each["parameters"]) for each in sizes[1::2]] == [
        (12, 13, 120),
        (16, 8, 160),
        (18, 6, 180),
    ]
    only = [
        each["token"]
        for each in rows(folder, "compare bpe.bpex --step 4 --vocabularies")
        if each["in"] != "both"
    ]
    assert only == ["alk", "ing</w>"]
    (chat,) = rows(folder, "compare word.bpex --chat chat.json --no-reply")
    assert (chat["template"], chat["text"]) == ("ChatML, assumed", "<|im_start|>user\nwalk<|im_end|>\n")


def test_wordpieces_merges_have_their_scores(folder):
    assert rows(folder, "merges wordpiece.bpex")[0]["score"] == pytest.approx(1 / 21)
    assert [each["text"] for each in rows(folder, "encode wordpiece.bpex walk --step 1")["tokens"]] == [
        "w",
        "##a",
        "##lk",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bpe.bpex", "Give one thing to compare"),
        ("bpe.bpex --file empty.txt", "empty.txt is empty"),
        (
            "bpe.bpex --file one.txt --file two.txt --relative-to one.txt",
            "two.txt has 2 lines of text and one.txt has 1",
        ),
        ("bpe.bpex --file one.txt --relative-to three.txt", "not one of: one.txt"),
        ("bpe.bpex --file one.txt --alpha nan", "α is a number"),
        ("bpe.bpex --text a --dropout 2", "from 0 to 1"),
        ("word.bpex --text a --dropout 0.1", "Dropout is for BPE"),
        ("bpe.bpex --text a --patches 0", "A patch has from 1"),
        ("bpe.bpex --text a --price 1 --price 2", "Give --price once"),
        ("bpe.bpex --text a --context 0", "A context size is a whole number"),
        ("bpe.bpex --text a --context lots", "such as 8192 or 128k"),
        ("word.bpex --sizes", "has no merges"),
        ("bpe.bpex --vocabularies", "takes two tokenizers"),
        ("bpe.bpex --chat one.txt", "Cannot read one.txt as a conversation"),
    ],
)
def test_a_mistake_is_one_line(folder, line, cause):
    result = run(folder, f"compare {line}")
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert cause in result.stderr


def test_figures_that_gain_by_lost_text_are_marked_in_every_form(folder):
    line = "compare bpe.bpex word.bpex --file one.txt"  # the words lack "walking"
    assert [each["loses_text"] for each in rows(folder, line)] == [False, True]
    for form in ("", "--markdown"):
        said = run(folder, f"{line} {form}").stdout
        assert "† 6.50" in said and "† 2.17" not in said and "† Loses text" in said
    table = run(folder, f"{line} --csv")
    assert ",6.5," in table.stdout and "flatters the counts: word.bpex." in table.stderr


def test_a_cost_that_gains_by_lost_text_is_marked(folder):
    said = run(folder, "compare bpe.bpex word.bpex --text walking --price 1000000").stdout.splitlines()
    assert "†" not in said[1]
    assert "† 1.00" in said[2] and said[2].endswith("100.00%")  # one token, and that the unknown one


def test_a_context_is_written_as_in_the_window(folder):
    found = rows(folder, "compare bpe.bpex word.bpex --text walking --context 128k --context 8,192")
    assert [each["context"] for each in found] == [128_000, 8192]


def test_a_column_is_for_the_tables_among_the_files(folder):
    for name in ("t.csv", "table.txt"):
        (folder / name).write_text("title,body\nsalt,walk\n", newline="\n")
    found = rows(folder, "compare bpe.bpex --file t.csv --column body --file one.txt --file table.txt")
    assert [each["bytes"] for each in found] == [len("walk"), len("walking salt\n"), len("walk")]
    for files in ("t.csv --file one.txt", "one.txt"):
        assert run(folder, f"compare bpe.bpex --column nothing --file {files}").returncode == 2


def test_a_refusing_template_is_marked_and_stops_no_other(folder, model_files):
    (model := folder / "strict").mkdir()
    shutil.copy(model_files["gpt2"], model / "tokenizer.json")
    config = {"chat_template": "{{ raise_exception('No users') }}"}
    (model / "tokenizer_config.json").write_text(json.dumps(config))
    result = run(folder, "compare strict word.bpex --chat chat.json --json")
    failed, kept = json.loads(result.stdout)
    assert (failed["template"], failed["tokens"], kept["template"]) == ("failed", None, "ChatML, assumed")
    assert result.returncode == 2 and "No users" in result.stderr and "No users" in failed["error"]
    assert run(folder, "compare strict --chat chat.json").stdout.splitlines()[1].split()[:2] == [
        "strict",
        "failed",
    ]


def test_a_chat_names_what_it_did_not_use(folder):
    request = {"messages": [{"role": "user", "content": "walk"}], "temperature": 0}
    (folder / "request.json").write_text(json.dumps(request))
    done = run(folder, "compare word.bpex --chat request.json --json")
    note = 'The ids are the same without "temperature".'
    assert json.loads(done.stdout)[0]["notes"] == [note] and note in done.stderr


def test_a_note_on_a_tokenizer_begins_with_its_name(tmp_path):
    for name in ("plain", "odd"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "tokenizer.json").write_bytes(family_json("llama3"))
    (tmp_path / "odd/tokenizer_config.json").write_text('{"tokenizer_class": "OddTokenizer"}')
    (note,) = run(tmp_path, "compare plain odd --text a").stderr.splitlines()
    assert note.startswith("odd: Its config names the class 'OddTokenizer'")
