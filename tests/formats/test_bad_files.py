import copy
import gzip
import json
import random
import shutil
import struct
import tracemalloc
import unicodedata
from contextlib import contextmanager, nullcontext

import numpy as np
import pytest
from class_folders import CASES, config_of, files_of, write_folder
from effort import EXAMPLES
from llama_cpp_cases import bert
from model_files import BYTE_SYMBOLS, NAMES, PATTERNS, RANKS, RANKS_CONFIG, clip_file, write_gguf, written
from references import FAMILIES, family_json, read
from support import loaded

import bpe_explorer
from bpe_explorer.analysis.text.stages import stages_of
from bpe_explorer.analysis.text.summary import summary_of
from bpe_explorer.analysis.why.explanation import explain
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.kernels.scanner import COMPILED
from bpe_explorer.model_table.table import explainer_for

ROUNDS = EXAMPLES if COMPILED else max(6, EXAMPLES // 20)
# Tracing memory is slow, so of many rounds only each tenth is traced. The few interpreted ones all are.
TRACED_EVERY = 10 if COMPILED else 1
MOST_BYTES = 300 << 20
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a21\nsize 33384568\n"
GGUF = b"GGUF" + struct.pack("<IQ", 3, 0)


def gguf_with_one_key(value):
    return GGUF + struct.pack("<QQ", 1, 1) + b"k" + value


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("tokenizer.json", LFS, "Git LFS pointer"),
        ("model.gguf", LFS, "Git LFS pointer"),
        (
            "config.json",
            '{"architectures": ["LlamaForCausalLM"], "bos_token_id": 1}',
            "model's configuration",
        ),
        ("tokenizer_config.json", '{"tokenizer_class": "GPT2Tokenizer"}', "tokenizer's settings"),
        ("model.safetensors", b'\x20\0\0\0\0\0\0\0{"__metadata__":{}}', "model's weights"),
        ("tokenizer.json", "<!DOCTYPE html><html>", "web page"),
        ("tokenizer.json", "", "empty"),
        ("tokenizer.json", '{"added_tokens": [], "model": {"vocab": {"a": 0', "cut short"),
        (
            "tokenizer.json",
            '{"added_tokens": [],\n"model": {"vocab": {"a" 0}, "merges": []}}',
            "not valid near line 2",
        ),
        ("tokenizer.json", '{"added_tokens": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested too deep"),
        ("tokenizer.json", r'{"model": {"vocab": {"\ud800": 0}, "merges": []}}', "not valid Unicode"),
        ("vocab.json", '{"a": 0, "b": 1}', "needs its merges.txt"),
        ("merges.txt", "#version: 0.2\nĠ t\n", "needs its vocab.json"),
        ("a.tiktoken", "IQ== 0\nIg== 1\nnot base64\n", "line 3, 'not base64', is not a token"),
        ("a.tiktoken", "IQ== 0\nIg== 99999999999\n", "id 99999999999"),
        ("a.tiktoken", "IQ== 0\nIg== 1\n 2\nIw== 3\n", "line 3, "),
        ("a.tiktoken", "IQ== 0\nIg== 0\n", "id 0 to both"),
        ("bpe.codes", "#version: 0.2\nt h\nthe re\n", "no earlier merge makes 'the'"),
        ("a.model", "minbpe v1\n\n0\n1 2\n300 1\n", "Merge 2 joins a token that does not exist"),
        ("a.model", "minbpe v1\n\n99999999999\n", "number of special tokens"),
        (
            "a.model",
            "minbpe v1\n\n0\n1 1\n" + "".join(f"{n} {n}\n" for n in range(256, 300)),
            "more than 256 MiB",
        ),
        ("a.model", b"\n\x0e\n\x05<unk>\x15\0\0\0\0\x18\x02\n\xff\xff\xff\x7f", "length does not fit"),
        ("a.gguf", GGUF + struct.pack("<Q", 2**60), "keys"),
        ("a.gguf", gguf_with_one_key(struct.pack("<IQ", 8, 2**62)), "claims a length of 4,611"),
        ("a.gguf", gguf_with_one_key(struct.pack("<IIQ", 9, 8, 2**40)), "claims 1,099,511,627,776 strings"),
        ("a.gguf", gguf_with_one_key(struct.pack("<IB", 0, 1)), "holds no tokenizer"),
        ("notes.txt", "Some notes.\n", "not a project .* or a tokenizer"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_the_message_names_the_file_and_the_cause(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(UserError, match=f"Cannot open {name}: .*{cause}"):
        bpe_explorer.load(tmp_path / name)


def doubling(times):
    return {
        "type": "Sequence",
        "normalizers": [{"type": "Replace", "pattern": {"String": "a"}, "content": "aaaa"}] * times,
    }


def splitting(pattern):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file.update(normalizer={"type": "Transliterate"}), "the normaliser Transliterate"),
        (
            lambda file: file.update(pre_tokenizer={"type": "UnicodeScripts"}),
            "the pre-tokenizer UnicodeScripts",
        ),
        (
            lambda file: file.update(decoder={"type": "Sequence", "decoders": [{"type": "CTC"}]}),
            "the decoder CTC",
        ),
        (lambda file: file.update(post_processor={"type": "Reverse"}), "the post-processor Reverse"),
        (lambda file: file["model"].update(type="Morfessor"), "the model Morfessor"),
        (lambda file: file.update(version="3.0"), "version 3.0"),
        (lambda file: file.update(pre_tokenizer=splitting(r"a\Kb")), r"uses \\K"),
        (lambda file: file.update(pre_tokenizer=splitting("(a{9999}){9999}")), "repeats multiply"),
        (lambda file: file["model"]["merges"].append(["a", "zzz"]), "'zzz' is not in its vocabulary"),
        (lambda file: file["model"]["merges"].append(["q", "q"]), "'qq' is not in its vocabulary"),
        (lambda file: file["model"]["vocab"].update(a=10**12), "id 1000000000000"),
        (lambda file: file["added_tokens"][0].update(id=-1), "id -1"),
        (lambda file: file["added_tokens"][0].update(content="a" * 20_000), "over 10,000 bytes"),
        (lambda file: file.pop("model"), '"model" is missing'),
        (lambda file: file.update(normalizer=doubling(40)), "times as long"),
    ],
)
def test_what_is_not_implemented_or_not_sound_is_refused_by_name(change, cause):
    document = json.loads(family_json("gpt2"))
    change(document)
    with pytest.raises(UserError, match=cause):
        read(document).encode("a")


def test_a_gguf_of_another_model_is_refused_by_name(tmp_path):
    with pytest.raises(UserError, match="the tokenizer model 'rwkv'"):
        bpe_explorer.load(write_gguf(tmp_path / "a.gguf", "rwkv", ["a"], [1]))


def use(tokenizer):
    """All that the window does with one."""
    text = "  The <s>ﬁrst Cafe\u0301 🦊<unk>\n1024".encode() + b"\xff"
    tokenizer.decode(tokenizer.encode(text, specials=True, template=True))
    trace = finish(tokenizer.trace(text, specials=True))
    finish(explain(explainer_for(tokenizer, trace, None), 0, len(trace.symbols), 0))
    stages_of(tokenizer, trace, 0, len(text))
    summary_of(tokenizer)


def damaged(data, chance):
    for _ in range(chance.choice([1, 1, 3])):
        # Headers and settings are at the two ends.
        near = min(len(data), chance.choice([60, 2000, len(data)]))
        at = chance.choice([chance.randint(0, near), len(data) - chance.randint(0, near)])
        junk = chance.choice(
            [b"\xff" * 8, b"\0", b"\n", b'"', b" ", b"9" * 12, b"]", b",", chance.randbytes(1)]
        )
        data = chance.choice(
            [
                data[:at],
                data[:at] + junk + data[at:],
                data[:at] + junk + data[at + len(junk) :],
                data[:at] + chance.randbytes(1) + data[at + 1 :],
                data[:at] + data[at + chance.randint(1, 40) :],
            ]
        )
    return data


@contextmanager
def bounded_memory():
    """Fail if the block ever holds `MOST_BYTES`, even if it then raises an error."""
    tracemalloc.start()
    try:
        yield
    finally:
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < MOST_BYTES, f"it allocated {peak >> 20} MiB"


def test_the_bound_on_memory_catches_a_runaway_that_is_then_refused():
    with pytest.raises(AssertionError, match="allocated 300 MiB"), bounded_memory():
        np.zeros(MOST_BYTES, np.uint8)
        raise UserError("it claims too much")


@pytest.mark.parametrize("name", NAMES)
def test_damaged_bytes_are_refused_or_work_and_never_run_away(name, model_files, tmp_path):
    chance, main = random.Random(name), model_files[name]
    originals = [main, *main.parent.glob("merges.txt")]
    refused = 0
    for round_number in range(ROUNDS):
        for each in originals:
            shutil.copy(each, tmp_path)
        victim = chance.choice(originals)
        (tmp_path / victim.name).write_bytes(damaged(victim.read_bytes(), chance))
        try:
            with bounded_memory() if round_number % TRACED_EVERY == 0 else nullcontext():
                use(loaded(tmp_path / main.name, pattern=PATTERNS.get(name)))
        except UserError:
            refused += 1
    assert refused


SOUND_FILES = {
    "clip": {"clip.gz": clip_file("c a\nca t</w>\n")},
    "clip unpacked": {"clip.txt": gzip.decompress(clip_file("c a\nca t</w>\nt h\nth e</w>\n"))},
    "fastbpe": {"codes": "t h 9\nth e</w> 8\nh i</w> 7\n"},
    "reversed": {"vocab.json": dict(enumerate([*BYTE_SYMBOLS, "hi"])), "merges.txt": "h i\n"},
    "quoted": {"vocab.json": {"h": "0", "i": "1", "hi": "2"}, "merges.txt": "h i 9\n"},
    "marked": {"vocab.json": {"<unk>": 0, "▁": 1, "a": 2, "▁a": 3}, "merges.txt": "▁ a\n"},
    "ranks": {"a.tiktoken": RANKS + b"= 256\n", "tokenizer_config.json": RANKS_CONFIG},
}


def refusals_of_damage(main, chance, pattern):
    """Damage the files in this one's folder, again and again, and return the messages that refused them."""
    originals = {path: path.read_bytes() for path in sorted(main.parent.iterdir())}
    messages = []
    for _ in range(ROUNDS):
        victim = chance.choice(list(originals))
        victim.write_bytes(damaged(originals[victim], chance))
        try:
            with bounded_memory():
                use(loaded(main, pattern=pattern))
        except UserError as error:
            messages.append(str(error))
        victim.write_bytes(originals[victim])
    return messages


@pytest.mark.parametrize("name", [*SOUND_FILES, "bert gguf"])
def test_damaged_bytes_are_refused_in_plain_text_or_work(name, tmp_path):
    main = written(tmp_path, SOUND_FILES[name]) if name in SOUND_FILES else bert(tmp_path / "a.gguf")
    pattern = None if name.startswith("clip") else "gpt2"
    use(loaded(main, pattern=pattern))
    messages = refusals_of_damage(main, random.Random(name), pattern)
    assert messages
    assert [message for message in messages if not message.isprintable()] == []


def test_gzip_is_unpacked_only_up_to_a_limit(tmp_path):
    bomb = clip_file("") + gzip.compress(b"\n" * (1 << 20)) * 1000
    with pytest.raises(UserError, match="unpacks to over 64 MiB"), bounded_memory():
        loaded(written(tmp_path, {"bomb.gz": bomb}))


WRONG_SETTINGS = [
    None,
    True,
    -1,
    0,
    7,
    2**70,
    1.5,
    "",
    "a",
    "\x1b\0",
    "\ud800",
    "<s>",
    [],
    [[]],
    ["a", 1],
    {},
]
WRONG_SETTINGS += [
    {"content": 1},
    {"content": "\x07", "lstrip": 1},
    {"9": {"content": "\x07"}},
    {"9" * 7: {"content": "a"}},
]
SETTINGS = ["tokenizer_class", "model_type", "auto_map", "added_tokens_decoder", "additional_special_tokens"]
SETTINGS += ["extra_special_tokens", "unk_token", "eos_token", "mask_token", "cls_token", "add_prefix_space"]
SETTINGS += ["add_bos_token", "src_lang", "language", "extra_ids", "offset", "strip_accents", "do_lower_case"]


def message_after_use(folder):
    """Return the refusal, or else the notes of a tokenizer that works."""
    try:
        tokenizer = loaded(folder)
        use(tokenizer)
    except UserError as error:
        return f"Refused: {error}"
    return " ".join(tokenizer.details.notes)


def test_damaged_folders_are_refused_or_work_and_no_message_has_a_control_character(tmp_path):
    chance = random.Random(0)
    messages = []
    for number in range(20 + ROUNDS):
        name, kind, settings = chance.choice(CASES)
        files = files_of(kind) | {"config.json": {}, "special_tokens_map.json": {}, "added_tokens.json": {}}
        files["tokenizer_config.json"] = config_of(name, **settings)
        for _ in range(2):
            victim = chance.choice(["tokenizer_config.json"] * 5 + list(files)[-4:])
            files[victim] = files[victim] | {
                chance.choice(SETTINGS): copy.deepcopy(chance.choice(WRONG_SETTINGS))
            }
        folder = write_folder(tmp_path / str(number), files)
        if number % 4 == 0:
            file = folder / chance.choice(list(files))
            file.write_bytes(damaged(file.read_bytes(), chance))
        with bounded_memory() if number % 20 == 0 else nullcontext():
            messages.append(message_after_use(folder))
    assert 0 < sum(message.startswith("Refused") for message in messages) < len(messages)
    assert not [message for message in messages if "Cc" in map(unicodedata.category, message)]


def places_in(value):
    """Each container and key, keeping to the first few items of the long lists."""
    keys = list(value)[:10] if isinstance(value, dict) else range(min(4, len(value)))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_wrong_value_anywhere_in_the_json_is_refused_or_works(family):
    chance, refused = random.Random(family), 0
    wrong = [
        None,
        True,
        -1,
        0,
        7,
        2**70,
        1.5,
        float("nan"),
        "",
        "a",
        "▁",
        "(",
        "<s>",
        [],
        [[]],
        ["a", 1],
        {},
        {"type": 1},
    ]
    for number in range(max(ROUNDS // 2, 60)):
        # The few rounds of the interpreted kernels go on until one is refused.
        if number >= ROUNDS // 2 and refused:
            break
        document = json.loads(family_json(family))
        holder, key = chance.choice(list(places_in(document)))
        holder[key] = copy.deepcopy(chance.choice(wrong))
        try:
            use(read(document))
        except UserError:
            refused += 1
    assert refused
