"""Small GGUF files, and the ids that llama.cpp gives for them.

The ids are recorded in llama_cpp_ids.json, so that the tests need no llama.cpp. To record them again:

    PYTHONPATH=.:tests python tests/llama_cpp_cases.py PATH/TO/llama-tokenize
"""

import json
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

from model_files import BYTE_SYMBOLS, write_gguf

RECORDED = Path(__file__).parent / "formats/llama_cpp_ids.json"
# Each has a different way to cut text, or is another name for one.
NAMES = """
    kimi-k2 seed-coder superbpe llada-moe jais-2 exaone-moe youtu chameleon afmoe tiny_aya jina-v5-nano
    f2llmv2 deepseek-coder deepseek-llm qwen35 gpt-4o
"""
AWKWARD = "I'm camelCase  1234567٤ a b,\n\n\t中文かな한。 !?\r\n/x" + " " * 7 + "e\u3000E IMGIMGAZ"
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, BYTE = 1, 2, 3, 4, 6


@cache
def revealing_merges():
    """Merges that join any neighbours in the text, up to six bytes, so that a wrong cut gives other ids."""
    spelled = "".join(BYTE_SYMBOLS[byte] for byte in AWKWARD.encode())
    merges = {}
    for length in range(2, 7):
        for start in range(len(spelled) - length + 1):
            token = spelled[start : start + length]
            merges |= {f"{token[:cut]} {token[cut:]}": token for cut in range(1, length)}
    return merges


def byte_level(path, pre, extra=(), **keys):
    """`extra` has more tokens, each with its type."""
    merges = revealing_merges()
    tokens = [*BYTE_SYMBOLS, *dict.fromkeys(merges.values())]
    kinds = [NORMAL] * len(tokens) + [kind for _, kind in extra]
    tokens += [token for token, _ in extra]
    return write_gguf(path, "gpt2", tokens, kinds, token_merges=list(merges), tokenizer_pre=pre, **keys)


def of_characters(path, model, **keys):
    tokens = ["<pad>", "<eos>", "<bos>", "</s>", "<|tool_response>", "▁", "a", "▁a", "\n", "\n\n"]
    kinds = [CONTROL] * 4 + [USER_DEFINED] + [NORMAL] * 5 + [BYTE] * 256
    tokens += [f"<0x{byte:02X}>" for byte in range(256)]
    keys |= {"token_merges": ["▁ a", "\n \n"], "bos_token_id": 2, "add_bos_token": False}
    return write_gguf(path, model, tokens, kinds, **keys)


def bert(path):
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁walk", "ing", "▁<", "▁>", "▁mask", "▁s", "▁/"]
    kinds = [CONTROL, CONTROL, CONTROL, UNKNOWN, CONTROL] + [NORMAL] * 107
    tokens += [f"[unused{number}]" for number in range(100)]  # llama.cpp needs the ids up to 103
    return write_gguf(path, "bert", tokens, kinds, bos_token_id=0, sep_token_id=2, unk_token_id=3)


def scored(path):
    tokens = [
        "<unk>",
        "<s>",
        "</s>",
        "<|im_end|>",
        "▁",
        "a",
        "▁a",
        *(f"<0x{byte:02X}>" for byte in range(256)),
    ]
    kinds = [UNKNOWN, CONTROL] + [NORMAL] * 5 + [BYTE] * 256
    return write_gguf(path, "llama", tokens, kinds, token_scores=[-1.0] * len(tokens))


def mistyped(names, kind, **keys):
    extra = [(name, kind) for name in names.split()]
    return partial(byte_level, pre="qwen2", extra=extra, **keys), f"a {names} b"


# For each case, what writes its file, and its text.
CASES = {name: (partial(byte_level, pre=name), AWKWARD) for name in NAMES.split()} | {
    "endings typed as normal": mistyped("<|im_end|> <|endoftext|> [EOS] <|other|>", NORMAL),
    "endings typed as user-defined": mistyped("<|im_end|> <|other|>", USER_DEFINED),
    "marks of code": mistyped("<|fim_prefix|> <SUF> <|file_sep|>", NORMAL),
    "harmony": mistyped("<|start|> <|end|> <|call|> <|return|>", CONTROL),
    "mask": (partial(byte_level, pre="jina-v2-de", extra=[("<mask>", CONTROL)]), "a  <mask> b"),
    "gemma4": (partial(of_characters, model="gemma4"), "a a\n\né</s><eos>"),
    "sarvam-moe": (partial(of_characters, model="gpt2", tokenizer_pre="sarvam-moe"), "a a\n\né"),
    "bert": (bert, "<s>Walking <mask> zebra</s>"),
    "scored": (scored, "a<|im_end|>a</s>"),
}


def ids_from(program, model, text):
    """Return llama.cpp's ids with special tokens read as text, and then with them recognised."""
    command = [program, "--model", model, "--stdin", "--ids", "--no-escape"]
    runs = [[*command, "--no-parse-special"], command]
    return [
        json.loads(subprocess.run(run, input=text.encode(), capture_output=True, check=True).stdout)
        for run in runs
    ]


if __name__ == "__main__":
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for case, (write, case_text) in CASES.items():
            ids = ids_from(sys.argv[1], write(Path(folder, "case.gguf")), case_text)
            lines.append(f"{json.dumps(case)}: {json.dumps(ids)}")
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
