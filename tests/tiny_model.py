"""A tiny model's folder that passes every check of the audit, and in which a test can plant a defect."""

import json

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]
SPELLING = {byte: chr(byte) for byte in _PRINTABLE} | {byte: chr(256 + at) for at, byte in enumerate(_OTHERS)}
PATTERN = r"[\p{L}\p{M}]+|\s+|[^\s\p{L}\p{M}]+"
WORDS = ["  ", "    ", "ab", "cd", "ef", "gh", *"яγשلभভமภቋ语こ언😀"]
END = "<|end|>"
WIDTH = 32


def spelled(text):
    return "".join(SPELLING[byte] for byte in (text.encode() if isinstance(text, str) else text))


def write_tokenizer(folder, words=(), pattern=PATTERN, without=(), normalizer=None, gap=0):
    """Each word is a token, taken whole where it is a piece. Returns the ids, with the special one last."""
    tokens = [spelled(bytes([byte])) for byte in range(256)] + [spelled(word) for word in [*WORDS, *words]]
    tokens = [token for token in tokens if token not in map(spelled, without)]
    ids = {token: number for number, token in enumerate(tokens)} | {END: len(tokens) + gap}
    merges = [(spelled(run), spelled(run)) for run in (" ", "  ") if spelled(run * 2) in ids]
    tokenizer = Tokenizer(models.BPE(ids, merges, ignore_merges=True))
    if normalizer:
        tokenizer.normalizer = normalizer
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(pattern), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens([END])
    tokenizer.save(str(folder / "tokenizer.json"))
    return ids


def write_weights(path, rows, kind="F32", name="model.embed_tokens.weight"):
    """Another tensor comes first, so that the embedding does not start where the data does."""
    data = rows.astype("<f2" if kind == "F16" else "<f4")
    if kind == "BF16":
        data = data.view("<u2")[:, 1::2]
    header = {
        "model.wpe.weight": {"dtype": "F32", "shape": [2, 2], "data_offsets": [0, 16]},
        name: {"dtype": kind, "shape": rows.shape, "data_offsets": [16, 16 + data.nbytes]},
    }
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + bytes(16) + data.tobytes())


def write_model(folder, config=None, untrained=(), extra_rows=0, kind="F32", **tokenizer):
    """Returns the embedding. The rows of impossible bytes and of `untrained` words all point one way."""
    ids = write_tokenizer(folder, **tokenizer)
    rows = np.random.default_rng(0).normal(size=(ids[END] + 1 + extra_rows, WIDTH))
    for token in [*(bytes([byte]) for byte in range(0xF5, 0x100)), *untrained]:
        rows[ids[spelled(token)]] = 1 + rows[ids[spelled(token)]] / 50
    write_weights(folder / "model.safetensors", rows, kind)
    settings = {"vocab_size": len(rows), "eos_token_id": ids[END]} | (config or {})
    (folder / "config.json").write_text(json.dumps(settings))
    return rows
