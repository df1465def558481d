"""The `lengths` command, beside tiktoken on plain rows, and beside transformers on conversations.

python tests/benchmarks/lengths.py TOKENIZERS CORPUS [--megabytes 100] [--conversations 10000]

Each side is a whole process, which opens its tokenizer and reads the same JSON Lines. The rows are cut from
the corpus, again and again if it is too short. transformers' import is taken off its time.
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path

from processes import measure, unpacked

from bpe_explorer.core.pipeline.patterns import source_of

# Each of these is given the file for its answer, the data set and the tokenizer.
OURS = """
import sys
from bpe_explorer.__main__ import main
answer, rows, tokenizer = sys.argv[1:]
sys.stdout = open(answer, "w", encoding="utf-8")
sys.argv[1:] = ["lengths", tokenizer, rows, "--json"]
sys.exit(main())
"""
TIKTOKEN = """
import json, os, sys, tiktoken.load
answer, rows, ranks, pattern = sys.argv[1:]
os.environ["TIKTOKEN_CACHE_DIR"] = ""
listed = tiktoken.load.load_tiktoken_bpe(ranks)
encode = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=listed, special_tokens={}).encode_ordinary
tokens = [len(encode(json.loads(line)["text"])) for line in open(rows, encoding="utf-8")]
with open(answer, "w") as file:
    json.dump({"tokens": tokens}, file)
"""
TRANSFORMERS = """
import json, sys, time
started = time.perf_counter()
from transformers import AutoTokenizer
importing = time.perf_counter() - started
answer, rows, folder = sys.argv[1:]
encode = AutoTokenizer.from_pretrained(folder).apply_chat_template
lines = open(rows, encoding="utf-8")
tokens = [len(encode(json.loads(line)["messages"], return_dict=False)) for line in lines]
with open(answer, "w") as file:
    json.dump({"tokens": tokens, "importing": importing}, file)
"""


def excerpts(text, longest):
    chance = random.Random(0)
    start = 0
    while True:
        stop = start + chance.randint(20, longest)
        yield text[start:stop]
        start = stop if stop < len(text) else 0


def write_texts(path, text, megabytes):
    size = 0
    with path.open("w", encoding="utf-8") as file:
        for excerpt in excerpts(text, longest=2000):
            print(json.dumps({"text": excerpt}, ensure_ascii=False), file=file)
            size += len(excerpt.encode())
            if size >= megabytes * 10**6:
                return


def write_conversations(path, text, count):
    contents = excerpts(text, longest=600)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            roles = ["user", "assistant"] * (1 + number % 3)
            messages = [{"role": role, "content": next(contents)} for role in roles]
            print(json.dumps({"messages": messages}, ensure_ascii=False), file=file)


def run(program, rows, *arguments):
    """Seconds, peak megabytes, and the lengths."""
    answer_file = rows.with_name("answer.json")
    seconds, peak = measure([sys.executable, "-c", program, *map(str, (answer_file, rows, *arguments))])
    answer = json.loads(answer_file.read_text("utf-8"))
    return seconds - answer.get("importing", 0), peak, answer["tokens"]


def report(title, ours, theirs):
    (seconds, peak, tokens), (peer_seconds, _, expected) = ours, theirs
    if tokens != expected:
        raise SystemExit(f"{title}: the lengths differ")
    print(
        f"| {title} | {seconds:.1f} s | {peak:.0f} MB | {peer_seconds:.1f} s | {seconds / peer_seconds:.2f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizers", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--conversations", type=int, default=10_000)
    options = parser.parse_args()
    ranks, folder = options.tokenizers / "o200k_base.tiktoken", options.tokenizers / "llama3"
    print("| | Ours | Memory | Peer | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        text = unpacked(options.corpus, Path(scratch)).read_text("utf-8", "replace")
        rows = Path(scratch, "rows.jsonl")
        write_texts(rows, text, options.megabytes)
        title = f"{options.megabytes:g} MB of rows, o200k, beside tiktoken"
        report(title, run(OURS, rows, ranks), run(TIKTOKEN, rows, ranks, source_of("gpt4o")))
        write_conversations(rows, text, options.conversations)
        title = f"{options.conversations:,} conversations, Llama 3, beside transformers"
        report(title, run(OURS, rows, folder), run(TRANSFORMERS, rows, folder))


if __name__ == "__main__":
    main()
