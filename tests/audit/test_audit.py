import csv
import html
import io
import json
import os
import pickle

import numpy as np
import pytest
from command_line import run_for_text
from support import FIVE_WORDS, lines_of
from tiny_model import END, PATTERN, write_model, write_weights
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

import bpe_explorer
from bpe_explorer.audit.findings import AuditCheck

ADDRESS_PATTERN = r"\S+@\S+|sk-\S+|[0-9.]{7,}(?<=\..)|" + PATTERN


def findings(folder, *files):
    return {finding.check: finding for finding in bpe_explorer.load(folder).audit(*files).findings}


def test_a_sound_model_passes_every_check(tmp_path):
    write_model(tmp_path)
    statuses = [(check, finding.status) for check, finding in findings(tmp_path).items()]
    assert statuses == [(check, "pass") for check in AuditCheck]


# Each has the check, its status, the defect, and the text of its first example.
DEFECTS = [
    ("bytes", "fail", {"without": ["~"]}, "~"),
    ("scripts", "warn", {"without": ["я"]}, "язык"),
    ("round-trip", "warn", {"normalizer": normalizers.Lowercase()}, "Cafe"),
    ("digits", "warn", {"words": ["2024"]}, "1000"),
    ("indentation", "warn", {"without": ["  ", "    "]}, "if a:\n        b"),
    ("combining-marks", "warn", {"pattern": r"\p{L}+|\s+|[^\s\p{L}]+"}, "किताब"),
    ("unreachable", "warn", {"words": ["a b"]}, "a b"),
    ("long-tokens", "warn", {"words": ["я" * 32, "x" * 33]}, "x" * 33),
    ("partial-characters", "warn", {"words": [b"\xe2\x80"]}, r"\xe2\x80"),
    (
        "addresses-and-keys",
        "warn",
        {"words": ["jo@example.org"], "pattern": ADDRESS_PATTERN},
        "jo@example.org",
    ),
    (
        "addresses-and-keys",
        "warn",
        {"words": ["sk-" + "x" * 16], "pattern": ADDRESS_PATTERN},
        "sk-" + "x" * 16,
    ),
    ("addresses-and-keys", "warn", {"words": ["192.0.2.1"]}, "192.0.2.1"),
    ("id-gaps", "warn", {"gap": 3}, END),
    ("special-ids", "fail", {"config": {"eos_token_id": 97}}, "a"),
    ("special-ids", "fail", {"config": {"pad_token_id": 9999}}, END),
    ("special-ids", "warn", {"config": {"text_config": {"bos_token_id": 97}}}, "a"),
    ("embedding-rows", "fail", {"extra_rows": -1}, END),
    ("embedding-rows", "fail", {"config": {"vocab_size": 9999}}, None),
    ("untrained", "warn", {"untrained": ["cd"]}, "cd"),
    ("untrained", "warn", {"untrained": ["cd"], "kind": "F16"}, "cd"),
    ("untrained", "warn", {"untrained": ["cd"], "kind": "BF16"}, "cd"),
]


@pytest.mark.parametrize(("check", "status", "defect", "example"), DEFECTS)
def test_a_planted_defect_is_found_by_its_check_alone(tmp_path, check, status, defect, example):
    write_model(tmp_path, **defect)
    (found,) = (finding for finding in findings(tmp_path).values() if finding.status != "pass")
    assert (found.check, found.status) == (check, status)
    assert (found.examples[0].text if found.examples else None) == example


def test_every_check_has_a_planted_defect():
    assert {check for check, *_ in DEFECTS} == set(AuditCheck)


def test_the_last_token_must_be_the_one_that_the_tokenizer_names(tmp_path):
    write_model(tmp_path)
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"eos_token": "<|turn|>"}))
    found = findings(tmp_path)["special-ids"]
    assert found.status == "fail" and END in found.message and "<|turn|>" in found.message


def test_a_damaged_config_is_named(tmp_path):
    write_model(tmp_path)
    (tmp_path / "config.json").write_text("{")
    (found,) = (finding for finding in findings(tmp_path).values() if finding.status != "pass")
    assert found.check == "special-ids" and "config.json" in found.message


def test_short_rows_are_candidates_where_unused_rows_point_all_ways(tmp_path):
    rows = np.random.default_rng(1).normal(size=write_model(tmp_path).shape)
    rows[259] /= 20
    rows[260] = 0
    write_weights(tmp_path / "model.safetensors", rows)
    (tmp_path / "a-damaged-shard.safetensors").write_bytes(b"junk")
    assert [example.id for example in findings(tmp_path)["untrained"].examples] == [260, 259]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda path, rows: path.unlink(), "no safetensors weights"),
        (lambda path, rows: path.write_bytes(path.read_bytes()[:-9]), "cut short"),
        (lambda path, rows: path.write_bytes(b""), "not a JSON object"),
        (lambda path, rows: path.write_bytes(b"\xff" * 99), "does not start as"),
        (lambda path, rows: path.write_bytes(b"version 1\noid sha256:0"), "Git LFS pointer"),
        (lambda path, rows: write_weights(path, rows * np.nan), "NaN"),
        (lambda path, rows: write_weights(path, rows, kind="I8"), "'I8'"),
        (lambda path, rows: write_weights(path, rows, kind="F64"), "shape does not fit"),
        (lambda path, rows: write_weights(path, rows.ravel()), "as a table"),
        (lambda path, rows: write_weights(path, rows, name="other"), "No tensor"),
    ],
)
def test_unusable_weights_are_named_and_the_rest_is_shown(tmp_path, damage, said):
    damage(tmp_path / "model.safetensors", write_model(tmp_path))
    found = findings(tmp_path)
    untrained = found.pop("untrained")
    assert said in untrained.message and untrained.status in ("warn", "skipped")
    assert {finding.status for finding in found.values()} == {"pass"}


def test_a_round_trip_like_berts_loses_text_that_has_no_unknown_token(tmp_path):
    tokenizer = Tokenizer(models.WordPiece({"[UNK]": 0, "cafe": 1, "one": 2, "two": 3}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (own := tmp_path / "own.txt").write_bytes("Café\n".encode())
    found = findings(tmp_path, own)["round-trip"]
    assert found.status == "warn" and "loses case, accents, line ends" in found.message
    assert "changes 1 of 1 document." in found.message
    assert (found.examples[0].text, found.examples[0].note) == ("Café\n", "comes back as “cafe”")
    own.write_text("three")
    assert findings(tmp_path, own)["round-trip"].status == "fail"


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram", "boundless", "word", "char", "byte"])
def test_every_model_can_be_audited(model):
    audit = bpe_explorer.train(text=lines_of(FIVE_WORDS), model=model).audit()
    assert [finding.status for finding in audit.findings[-3:]] == ["skipped"] * 3
    assert pickle.loads(pickle.dumps(audit)) == audit


def test_missing_bytes_are_shown_by_characters_that_become_unknown():
    unknown = bpe_explorer.train(text=lines_of(FIVE_WORDS), preset="classic", merges=2).audit().findings[0]
    assert (unknown.check, unknown.status, unknown.examples[0].text) == ("bytes", "warn", "b")


def test_the_page_tells_how_a_token_is_made():
    page = bpe_explorer.train(text="<" * 64, preset="gpt2", merges=6, min_count=1).audit().html
    half = f"<code><bdi>{'&lt;' * 32}</bdi></code>"
    assert f"Step 6 makes it from {half} and {half}." in page


def test_the_command_guards_a_build_and_its_page_keeps_tokens_as_text(tmp_path):
    write_model(tmp_path, words=["<script>"], untrained=["<script>"])
    done = run_for_text("audit", tmp_path, "--html", tmp_path / "audit.html")
    page = (tmp_path / "audit.html").read_text("utf-8")
    assert done.returncode == 0 and "<script" not in page and "&lt;script&gt;" in page
    assert run_for_text("audit", tmp_path, "--html", tmp_path / "config.json").returncode == 2

    (tmp_path / "rows.jsonl").write_text('{"one": "a", "two": "b"}\n{"one": "c"}\n')
    done = run_for_text(
        "audit", tmp_path, "--file", tmp_path / "rows.jsonl", "--column", "two", "--html", "-"
    )
    assert "changes 0 of 1 document" in done.stdout
    assert done.stderr and done.stderr.strip() in html.unescape(done.stdout)  # the note on the skipped row

    write_model(tmp_path, extra_rows=-1)
    done = run_for_text("audit", tmp_path, "--json")
    (failed,) = (each for each in json.loads(done.stdout) if each["status"] == "fail")
    assert done.returncode == 1 and list(failed) == ["check", "status", "message", "examples"]
    assert failed["examples"] == [{"id": 275, "text": END, "hex": END.encode().hex(), "note": "has no row"}]


def test_the_tokens_command_searches_and_filters(tmp_path):
    write_model(tmp_path, words=["=1+1"])
    (listed,) = json.loads(run_for_text("tokens", tmp_path, "--filter", "Cyrillic", "--json").stdout)
    assert (listed["text"], listed["hex"]) == ("я", "d18f")
    headings, row = csv.reader(
        io.StringIO(run_for_text("tokens", tmp_path, "--search", "=1", "--csv").stdout)
    )
    assert headings[0] == "id" and row[:4] == ["275", "'=1+1", "3d312b31", "4"]
    rows = list(
        csv.DictReader(io.StringIO(run_for_text("tokens", tmp_path, "--filter", "digits", "--csv").stdout))
    )
    assert ("7", "37") in [(row["token"], row["hex"]) for row in rows]
    done = run_for_text("tokens", tmp_path, "--filter", "new")
    assert done.returncode == 2 and "with a fork on show" in done.stderr


@pytest.mark.skipif(
    "BPE_EXPLORER_GPT2" not in os.environ, reason="set BPE_EXPLORER_GPT2 to GPT-2 with weights"
)
def test_the_known_untrained_tokens_of_gpt2_are_among_the_first_candidates():
    candidates = findings(os.environ["BPE_EXPLORER_GPT2"])["untrained"].examples
    assert {30897, 45544, 30212, 30905} <= {example.id for example in candidates[:12]}
