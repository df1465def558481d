"""One small tokenizer in each format, written by that format's own library wherever it has one."""

import base64
import contextlib
import gzip
import io
import itertools
import json

import gguf
import numpy as np
from references import HuggingFace, family_json, sentencepiece_model, training_lines
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from subword_nmt.learn_bpe import learn_bpe

AS_LLAMA2 = {
    "model_type": "bpe",
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "allow_whitespace_only_pieces": True,
}
# GPT-2's character for each byte. Those that cannot stand for themselves are numbered from U+0100.
_STAND_INS = map(chr, itertools.count(256))
BYTE_SYMBOLS = [
    chr(byte) if chr(byte).isprintable() and byte != ord(" ") else next(_STAND_INS) for byte in range(256)
]
# h+e, then he+l; bytes are numbered as they are.
MINBPE = "minbpe v1\n\\w+|\\W\n1\n<|end|> 300\n104 101\n256 108\n"
RANKS = b"".join(b"%s %d\n" % (base64.b64encode(bytes([byte])), byte) for byte in range(256))
RANKS_CONFIG = {
    "added_tokens_decoder": {"300": {"content": "<a>", "special": True}, "301": {"content": "<b>"}},
    "bos_token": "<a>",
    "add_bos_token": True,
    "chat_template": "{{ bos_token }}",
}


def written(folder, files):
    """Write each file, which is bytes, text or JSON, and return the path of the first."""
    for name, content in files.items():
        if isinstance(content, dict):
            content = json.dumps(content)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(files))


def write_gguf(path, model, tokens, kinds, weights=0, **keys):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model(model)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    for key, value in keys.items():
        getattr(writer, f"add_{key}")(value)
    if weights:
        writer.add_tensor("weights", np.zeros(weights, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def without_added(family):
    document = json.loads(family_json(family)) | {"post_processor": None}
    document["added_tokens"] = document["added_tokens"][:1]
    return json.dumps(document).encode()


def gguf_of(path, family, pre, **keys):
    model = json.loads(family_json(family))["model"]
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    merges = list(map(" ".join, model["merges"]))
    return write_gguf(
        path, "gpt2", tokens, [3] + [1] * (len(tokens) - 1), token_merges=merges, tokenizer_pre=pre, **keys
    )


def gguf_of_sentencepiece(path):
    pieces = ModelProto.FromString(sentencepiece_model(**AS_LLAMA2)).pieces
    names, kinds, scores = ([getattr(piece, key) for piece in pieces] for key in ("piece", "type", "score"))
    return write_gguf(path, "llama", names, kinds, token_scores=scores)


def nmt_codes(merges=300):
    codes = io.StringIO()
    with contextlib.redirect_stderr(io.StringIO()):
        learn_bpe(io.StringIO("\n".join(training_lines()[:200]).replace("\t", " ")), codes, merges)
    return codes.getvalue()


def clip_file(merges):
    return gzip.compress(b'"bpe_simple_vocab_16e6.txt#version: 0.2\n' + merges.encode(), mtime=0)


def write_snapshot(cache, model, files, commit="1" * 40, ref="main"):
    """Put these files into a cache of Hugging Face's, and return their folder."""
    folder = cache / f"models--{model.replace('/', '--')}"
    inside = {f"snapshots/{commit}/{name}": data for name, data in files.items()}
    for name, data in {f"refs/{ref}": commit.encode(), **inside}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder / "snapshots" / commit


def write_projector(path):
    """A GGUF file without a tokenizer."""
    writer = gguf.GGUFWriter(path, "clip")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def write_all(folder):
    """The main file of each, by a name for it."""
    paths = {}

    def write(name, file, data):
        (folder / name).mkdir()
        paths[name] = folder / name / file
        paths[name].write_bytes(data)

    for family in ("gpt2", "llama2", "bert", "t5"):
        write(family, "tokenizer.json", family_json(family))
    for name, family, file in (("pair", "gpt2", "vocab.json"), ("lines", "bert", "vocab.txt")):
        write(name, file, b"")
        HuggingFace(family_json(family).replace(b"<unk>", b"[UNK]")).tokenizer.model.save(str(folder / name))
    tokens = [
        base64.b64encode(token).decode() for token in (*(bytes([byte]) for byte in range(256)), b"he", b"hel")
    ]
    write(
        "ranks", "ranks.tiktoken", "".join(f"{token} {rank}\n" for rank, token in enumerate(tokens)).encode()
    )
    config = {"pattern": r"\w+|\W", "default_vocab_size": 288, "default_num_special_tokens": 30}
    vocab = [{"rank": rank, "token_bytes": token} for rank, token in enumerate(tokens)]
    write("tekken", "tekken.json", json.dumps({"config": config, "vocab": vocab}, indent=1).encode())
    write("sentencepiece", "tokenizer.model", sentencepiece_model(**AS_LLAMA2))
    write("unigram", "spiece.model", sentencepiece_model())
    write("codes", "bpe.codes", nmt_codes().encode())
    write("minbpe", "basic.model", MINBPE.encode())
    paths["gguf"] = gguf_of(folder / "bytes.gguf", "gpt2", "gpt-2")
    paths["gguf-llama"] = gguf_of_sentencepiece(folder / "llama.gguf")
    return paths


NAMES = ["gpt2", "llama2", "bert", "t5", "pair", "lines", "ranks", "tekken", "sentencepiece", "unigram"]
NAMES += ["codes", "minbpe", "gguf", "gguf-llama"]
PATTERNS = {"ranks": "gpt2"}
