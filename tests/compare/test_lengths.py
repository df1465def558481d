"""The lengths of a data set's rows: the job, the command and the library call."""

import csv
import io
import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pyarrow
import pytest
import tokenizers
from command_line import run_for_text
from pyarrow import parquet
from references import family_json
from support import loaded, set_stride, trained
from transformers import AutoTokenizer

import bpe_explorer
from bpe_explorer.compare import templates
from bpe_explorer.compare.lengths import batches
from bpe_explorer.compare.lengths.encoding import EncodingChoices
from bpe_explorer.compare.lengths.jobs import count_lengths, ids_of_document
from bpe_explorer.compare.lengths.result import DocumentOrder
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.kernels.scanner import COMPILED
from bpe_explorer.corpus.corpus import Corpus, CorpusSource
from bpe_explorer.corpus.reader import CorpusReader
from bpe_explorer.figures.length_plot import length_plot

TEXTS = ["The library is open.", "", " two\r\nlines ", "पानी 🦊 Café", "a</s>b [SEP]", "book " * 40, "\n"]
HELLO = [{"role": "user", "content": "Hello"}]
CHATS = [
    {"messages": HELLO},
    {
        "messages": [
            {"role": "user", "content": " पानी 🦊\r\n"},
            {"role": "assistant", "content": "<|eot_id|>"},
        ]
    },
    {"messages": HELLO, "add_generation_prompt": True},
    {"messages": HELLO, "tools": [{"type": "function", "function": {"name": "look", "parameters": {}}}]},
]
CONTENTS = "{% for each in messages %}{{ each.content }}{% endfor %}"


def data_set(folder, rows, column=None):
    """A row that is a str is written as it is."""
    path = folder / "rows.jsonl"
    path.write_text("".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows))
    return Corpus("").with_sources([CorpusSource(path, column=column)])


def of_texts(texts):
    return [{"text": text} for text in texts]


def saying(*contents):
    return [{"messages": [{"role": "user", "content": content}]} for content in contents]


def by_bytes(template=None):
    tokenizer = trained("ab", merges=0).tokenizer
    return EncodingChoices(
        replace(tokenizer, details=replace(tokenizer.details, config={"chat_template": template}))
    )


def assert_ids(counting, corpus, expected):
    lengths = finish(count_lengths(counting, corpus))
    assert lengths.tokens.tolist() == [len(ids) for ids in expected]
    assert finish(ids_of_document(counting, corpus, lengths, len(expected) - 1)).tolist() == expected[-1]
    return lengths


@pytest.mark.parametrize("family", ["gpt2", "llama2", "bert", "t5"])
def test_texts_have_the_lengths_that_tokenizers_gives(family, tmp_path, monkeypatch):
    (tmp_path / "tokenizer.json").write_bytes(family_json(family))
    ours = loaded(tmp_path / "tokenizer.json")
    theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    set_stride(monkeypatch, 16)  # Then there are several batches.
    texts = TEXTS * 2 + ["The end"]
    corpus = data_set(tmp_path, of_texts(texts))
    for template in (True, False):
        expected = [theirs.encode(text, add_special_tokens=template).ids for text in texts]
        lengths = assert_ids(EncodingChoices(ours, specials=True, template=template), corpus, expected)
        assert any("leave out" in note for note in lengths.notes) == (len(ours.template) > 0 and not template)
    assert lengths.unknown.tolist() == [ids.count(ours.model.unknown) for ids in expected]
    assert len(lengths.ranked(DocumentOrder.LOSING)) == np.count_nonzero(lengths.unknown)
    assert family != "bert" or lengths.ranked(DocumentOrder.LOSING)[0] == 3


@pytest.mark.parametrize("name", ["made here", "llama3"])
def test_conversations_have_the_lengths_that_transformers_gives(name, tmp_path):
    if name == "made here":
        folder = tmp_path
        (folder / "tokenizer.json").write_bytes(family_json("llama3"))
        config = {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "bos_token": loaded(folder).pipeline.added[0].content,
        }
        (folder / "tokenizer_config.json").write_text(json.dumps(config))
        template = (
            "{{ bos_token }}{{ tools | tojson }}{{ messages | tojson }}{{ '>' if add_generation_prompt }}"
        )
        (folder / "chat_template.jinja").write_text(template, "utf-8")
    elif COMPILED and "BPE_EXPLORER_TOKENIZERS" in os.environ:
        folder = Path(os.environ["BPE_EXPLORER_TOKENIZERS"], name)
    else:
        pytest.skip("this needs the compiled kernels, and BPE_EXPLORER_TOKENIZERS")
    apply = AutoTokenizer.from_pretrained(folder).apply_chat_template
    expected = []
    for row in map(dict, CHATS):
        expected.append(apply(row.pop("messages"), **row, return_dict=False))
    assert_ids(EncodingChoices(loaded(folder), template=True), data_set(tmp_path, CHATS), expected)


def test_a_row_that_is_no_conversation_is_named_and_the_rest_are_counted(tmp_path):
    first, refused, last = saying("one", "\x1bno", "three")
    rows = [first | {"id": 1}, {"text": "x"}, "{broken", {"messages": [{"from": "human"}]}, refused, last]
    counting = by_bytes(
        "{{ raise_exception(messages[0].content) if 'no' in messages[0].content }}" + CONTENTS
    )
    lengths = assert_ids(
        counting,
        data_set(tmp_path, rows),
        [counting.tokenizer.encode(text).tolist() for text in ("one", "three")],
    )
    assert lengths.lines.tolist() == [1, 6]
    read_as, no_messages, broken, misshapen, refusal = lengths.notes
    assert read_as.endswith("by its field “messages”. The chat template is not given “id”.")
    assert no_messages == "rows.jsonl has 1 row with no conversation under “messages”, on line 2: skipped."
    assert "cannot be parsed, on line 3" in broken
    assert "(message 1 is not like" in misshapen and "line 4" in misshapen
    assert "refuses this conversation" in refusal and "line 5" in refusal and "\x1b" not in refusal
    with pytest.raises(UserError, match=r"No row of rows\.jsonl could be counted.*refuses"):
        finish(count_lengths(counting, data_set(tmp_path, [refused])))


def test_a_row_on_which_the_template_hangs_costs_only_that_row(tmp_path, monkeypatch):
    monkeypatch.setattr(templates, "TEMPLATE_SECONDS", 0.7)
    counting = by_bytes(
        "{% if messages[0].content == 'hang' %}"
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
        "{% endif %}" + CONTENTS
    )
    lengths = finish(count_lengths(counting, data_set(tmp_path, saying("a", "hang", "bc"))))
    assert lengths.tokens.tolist() == [1, 2]
    assert "was stopped), on line 2" in lengths.notes[-1]


def test_it_reports_progress_and_a_cancel_ends_the_templates_process(tmp_path):
    before = set(psutil.Process().children())
    job = count_lengths(by_bytes(CONTENTS), data_set(tmp_path, saying("a", "b")))
    reports = []
    while not set(psutil.Process().children()) - before:
        reports.append(next(job))
    assert ("Counting", 1) in [(each.activity, each.fraction) for each in reports if each]
    job.close()
    assert not set(psutil.Process().children()) - before


def test_parts_are_joined_for_a_template_that_fails_on_them(tmp_path):
    corpus = data_set(tmp_path, saying([{"type": "text", "text": "ab"}], "c"))
    lengths = finish(count_lengths(by_bytes("{{ '>' + messages[0].content }}"), corpus))
    assert lengths.tokens.tolist() == [3, 2]
    assert lengths.notes[-1].startswith("In 1 row of rows.jsonl, on line 1: The template fails")
    assert "ChatML is assumed" in finish(count_lengths(by_bytes(), corpus)).notes[-1]


@pytest.mark.parametrize("template", [None, CONTENTS, "{{ '>' + messages[0].content }}"])
def test_the_rows_with_a_null_content_are_counted_in_the_note(template, tmp_path):
    calling = {"messages": [*HELLO, {"role": "assistant", "content": None, "tool_calls": [{}]}]}
    corpus = data_set(tmp_path, [calling, *saying("a", None, "b", None)])
    lengths = finish(count_lengths(by_bytes(template), corpus))
    assert len(lengths) == 5
    assert lengths.notes[-1].startswith("In 2 rows of rows.jsonl, the first on line 3: A message has null")


@pytest.mark.parametrize("column", [None, "conversations.value"])
def test_sharegpt_rows_are_conversations(column, tmp_path):
    turns = [{"from": "system", "value": "a"}, {"from": "human", "value": "b"}, {"from": "gpt", "value": "c"}]
    counting = by_bytes(
        "{{ tools[0].name }}{% for each in messages %} {{ each.role }}:{{ each.content }}{% endfor %}"
    )
    corpus = data_set(tmp_path, [{"conversations": turns, "tools": '[{"name": "look"}]'}], column)
    expected = counting.tokenizer.encode("look system:a user:b assistant:c").tolist()
    assert "ShareGPT" in assert_ids(counting, corpus, [expected]).notes[0]


def test_a_speaker_that_a_template_may_not_know_is_noted(tmp_path):
    rows = [{"conversations": [{"from": speaker, "value": "a"}]} for speaker in ("human", "function_call")]
    note = finish(count_lengths(by_bytes(CONTENTS), data_set(tmp_path, rows))).notes[-1]
    assert note.startswith("In 1 row of rows.jsonl, on line 2: A message has none of the usual roles")


def test_the_field_of_conversations_can_be_chosen(tmp_path):
    rows = [{"title": "abc", "chosen": HELLO, "rejected": HELLO * 2}]
    counting = by_bytes(CONTENTS)
    with pytest.raises(UserError, match="Choose one of: “chosen”, “rejected”"):
        finish(count_lengths(counting, data_set(tmp_path, rows)))
    for column, length in (("Rejected", 10), ("rejected.content", 10), ("title", 3)):
        assert finish(count_lengths(counting, data_set(tmp_path, rows, column))).tokens.tolist() == [length]


TURNS = "{% for each in messages %}{{ each.role }}:{{ each.content }};{% endfor %}"
REPLY = [{"role": "assistant", "content": 'It\'s\n"so"'}]
WHOLE_CHAT = 'user:Hello;assistant:It\'s\n"so";'


def assert_texts(corpus, *texts):
    counting = by_bytes(TURNS)
    return assert_ids(counting, corpus, [counting.tokenizer.encode(text).tolist() for text in texts])


def test_a_bare_list_of_messages_is_one_row_but_not_to_training(tmp_path):
    corpus = data_set(tmp_path, [HELLO, '[{"role": ', HELLO + REPLY])
    assert "cannot be parsed, on line 2" in assert_texts(corpus, "user:Hello;", WHOLE_CHAT).notes[1]
    (tmp_path / "all.json").write_text(json.dumps([HELLO, HELLO + REPLY]))
    assert_texts(Corpus.of_files([tmp_path / "all.json"]), "user:Hello;", WHOLE_CHAT)
    (tmp_path / "one.json").write_text(json.dumps(HELLO * 2, indent=2))
    assert (
        "a message in each row"
        in assert_texts(Corpus.of_files([tmp_path / "one.json"]), "Hello", "Hello").notes[0]
    )

    reader = CorpusReader(data_set(tmp_path, [HELLO, HELLO * 2]))
    finish(reader.list_files())
    assert [text for part in reader.parts() if part for text in part.texts] == [b"Hello"] * 3


@pytest.mark.parametrize("written", [json.dumps, repr, lambda messages: str(np.array(messages))])
@pytest.mark.parametrize("names", [["id", "messages"], ["messages"]])
def test_a_conversation_in_a_cell_is_parsed(written, names, tmp_path):
    cells = [written(HELLO), "[{'role': print(1)}]", written(HELLO + REPLY)]
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows({"id": 1, "messages": cell} for cell in cells)
    read_as, skipped = assert_texts(Corpus.of_files([tmp_path / "rows.csv"]), "user:Hello;", WHOLE_CHAT).notes
    assert "parsed from text" in read_as and "no conversation under “messages”, on line 3" in skipped


def test_a_text_that_quotes_a_conversation_stays_a_text(tmp_path):
    texts = ["a", json.dumps(HELLO), "b"]
    assert_texts(data_set(tmp_path, of_texts(texts), "text"), *texts)


@pytest.mark.parametrize(
    ("row", "column", "text", "note"),
    [
        ({"prompt": HELLO, "completion": REPLY}, None, WHOLE_CHAT, "messages of “prompt”, “completion”"),
        ({"prompt": "a", "completion": "b"}, None, "ab", "with nothing between them"),
        ({"output": "c", "input": "", "instruction": "a", "id": 1}, None, "ac", "left out: “id”"),
        ({"prompt": "a", "completion": "b", "text": "c"}, None, "c", "by its field “text”"),
        ({"q": "a", "answer": 42}, "Answer+q", "42a", "“answer”, “q”, joined in that order"),
        ({"q": "Hello", "chosen": REPLY}, "q + chosen", WHOLE_CHAT, "The text of “q” is one more message"),
        (
            {"system": "s", "conversations": [{"from": "human", "value": "a"}]},
            None,
            "system:s;user:a;",
            "system message",
        ),
        (
            {"system": "s", "messages": [{"role": "system", "content": "t"}]},
            None,
            "system:t;",
            "does not start with one",
        ),
    ],
)
def test_several_fields_are_one_row(row, column, text, note, tmp_path):
    assert note in assert_texts(data_set(tmp_path, [row], column), text).notes[0]


def test_a_field_that_is_not_there_cannot_be_joined(tmp_path):
    rows = [{"a": "x", "b+c": "y"}]
    assert_texts(data_set(tmp_path, rows, "b+c"), "y")
    with pytest.raises(UserError, match=r"has no field “d” to join\. Its rows have: “a”, "):
        finish(count_lengths(by_bytes(), data_set(tmp_path, rows, "a + d")))


def test_each_file_of_a_folder_is_read_in_its_own_way(tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_bytes(b"one\ntwo")
    (tmp_path / "b.csv").write_text("id,text\n1,four\n2,a b c\n")
    parquet.write_table(pyarrow.Table.from_pylist(saying("xy", "z")), tmp_path / "c.parquet")
    counting, corpus = by_bytes(CONTENTS), Corpus.of_files([tmp_path])
    lengths = finish(count_lengths(counting, corpus))
    assert lengths.tokens.tolist() == [7, 4, 5, 2, 1]
    names = [Path(lengths.name_of(index)).name for index in (0, 2, 4)]
    assert names == ["a.txt", "b.csv, line 3", "c.parquet, line 2"]

    (tmp_path / "a.txt").write_text("other")
    with pytest.raises(UserError, match="has changed since it was counted"):
        finish(ids_of_document(counting, corpus, lengths, 0))
    monkeypatch.setattr(batches, "MOST_DOCUMENT_MEGABYTES", 0)
    with pytest.raises(UserError, match="too long to count whole"):
        finish(count_lengths(counting, corpus))


@pytest.mark.parametrize("lengths", [[0], [7], [0, 1, 1, 2, 5000], range(300), range(90, 110)])
@pytest.mark.parametrize("context", [None, 1, 100, 10**6])
def test_the_histogram_holds_every_document_once_and_parts_at_the_context(lengths, context):
    boxes = length_plot(np.array(lengths), context).boxes
    assert sum(box.height for box in boxes) == len(lengths)
    over = sum(box.height for box in boxes if box.colour)
    assert over == sum(context is not None and length > context for length in lengths)


def test_the_command_and_the_library_agree(tmp_path):
    tokenizer = bpe_explorer.train(text="aa aa", merges=1)
    tokenizer.save(tmp_path / "a.bpex")
    data_set(tmp_path, of_texts(["a" * 100, "b" * 40, "a" * 82, "b"]))

    def run(line):
        return run_for_text("lengths", "a.bpex", "rows.jsonl", *line.split(), folder=tmp_path)

    found = json.loads(run("--context 40 --json").stdout)
    assert (found["tokens"], found["over"], found["percentiles"]["50"]) == ([50, 40, 41, 1], 2, 40)
    assert [row["line"] for row in found["longest"]] == [1, 3, 2, 4]
    assert [row["line"] for row in found["costliest"]] == [2, 1, 3]
    table = csv.DictReader(io.StringIO(run("--csv").stdout))
    assert [int(row["Tokens"]) for row in table] == found["tokens"]

    lengths = tokenizer.lengths(tmp_path / "rows.jsonl", context=40)
    assert (lengths.tokens.tolist(), lengths.over, lengths.percentiles[100]) == (found["tokens"], 2, 50)
    assert "2 (50.0%) are longer than the context of 40, which cuts off 11 tokens" in lengths.message
    assert run("--context 40").stdout.startswith(lengths.message)
    with pytest.raises(UserError, match="A context cannot be 0"):
        tokenizer.lengths(tmp_path / "rows.jsonl", context=0)

    data_set(tmp_path, [{"q": "b", "r": "cc"}])
    assert "repeat --column" in run("").stderr
    assert json.loads(run("--column q --column r --json").stdout)["tokens"] == [3]
    assert tokenizer.lengths(tmp_path / "rows.jsonl", column=["q", "r"]).tokens.tolist() == [3]
