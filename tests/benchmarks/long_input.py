"""The memory and time of `encode --json` and `decode` on the first 10 MB of a corpus, beside tiktoken.

python tests/benchmarks/long_input.py TOKENIZERS CORPUS

Each figure is of one whole process. It fails if o200k's output is not what tiktoken's ids and bytes say.
"""

import argparse
import filecmp
import sys
import tempfile
from pathlib import Path

from peers import OURS, row
from processes import measure, unpacked

from bpe_explorer.core.pipeline.patterns import source_of

TEXT_BYTES = 10**7
O200K = "o200k_base.tiktoken"
TOKENIZERS = {
    "o200k": O200K,
    "GPT-2": "gpt2",
    "Llama 3": "llama3",
    "Qwen 3": "qwen3",
    "Gemma 3": "gemma3",
    "Mistral": "mistral/tokenizer.json",
    "Mistral, its tokenizer.model": "mistral/tokenizer.model",
    "BERT": "bert",
    "T5": "t5/tokenizer.json",
    "T5, its spiece.model": "t5/spiece.model",
}


def cell(command, output):
    """Run a command with its output sent to a file."""
    seconds, peak = measure(["/bin/sh", "-c", 'exec "$@" > "$0"', output, *command])
    return f"{peak:.0f} MB, {seconds:.1f} s"


def ids_part(path):
    """The start of the JSON, up to the end of its list of ids."""
    return path.read_bytes().partition(b"]")[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tokenizers", type=Path)
    parser.add_argument("corpus", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        text, ids, tokens, decoded = (scratch / name for name in ("text", "ids", "tokens", "decoded"))
        with unpacked(options.corpus, scratch).open("rb") as stream:
            text.write_bytes(stream.read(TEXT_BYTES).decode(errors="ignore").encode())
        row("Tokenizer", "`encode`", "`encode --json`", "`decode`", is_heading=True)
        for title, name in TOKENIZERS.items():
            path = options.tokenizers / name
            encode = [*OURS, "encode", path, "--file", text]
            decode = [*OURS, "decode", path, "--file", ids]
            row(title, cell(encode, ids), cell([*encode, "--json"], tokens), cell(decode, decoded))
            if name != O200K:
                continue
            peer = [sys.executable, Path(__file__).with_name("contestants.py")]
            their_tokens, their_text = scratch / "their tokens", scratch / "their text"
            json_cell = cell([*peer, "json_tiktoken", path, source_of("gpt4o"), text], their_tokens)
            decode_cell = cell([*peer, "decode_tiktoken", path, source_of("gpt4o"), ids], their_text)
            row("o200k, by a plain script with tiktoken", "", json_cell, decode_cell)
            if ids_part(tokens) != ids_part(their_tokens) or not filecmp.cmp(decoded, their_text, False):
                raise SystemExit("tiktoken gives other ids or other bytes.")


if __name__ == "__main__":
    main()
