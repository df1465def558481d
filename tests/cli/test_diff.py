import json

from command_line import run_for_text
from model_files import without_added


def test_the_three_verdicts_and_their_statuses(tmp_path):
    def diff(line):
        return run_for_text("diff", "one.json", *line.split(), folder=tmp_path)

    document = json.loads(without_added("gpt2"))
    (tmp_path / "one.json").write_text(json.dumps(document))
    document["normalizer"] = {"type": "Replace", "pattern": {"Regex": r"\d{3}:\d{3}:\d{3}"}, "content": "#"}
    (tmp_path / "other.json").write_text(json.dumps(document))
    (tmp_path / "log.txt").write_text("It was at 123:456:789, they said.\n")

    same = diff("one.json --json")
    assert (same.returncode, json.loads(same.stdout)) == (
        0,
        {"verdict": "same", "witness": None, "differences": []},
    )
    undecided = diff("other.json")
    assert undecided.returncode == 0 and undecided.stdout.startswith("Undecided")
    assert "Normaliser: Only the second has: " in undecided.stdout
    different = diff("other.json --file log.txt --json")
    witness = json.loads(different.stdout)["witness"]
    assert (different.returncode, witness["text"], witness["specials"]) == (1, "123:456:789", False)
    assert witness["second"] == [document["model"]["vocab"]["#"]] != witness["first"]
    (tmp_path / "rows.jsonl").write_text(json.dumps({"one": "at noon", "two": "at 123:456:789"}))
    assert "text    '123:456:789'" in diff("other.json --file rows.jsonl --column two").stdout
    missing = diff("one.json --file missing.txt")
    assert missing.returncode == 2 and "missing.txt" in missing.stderr
