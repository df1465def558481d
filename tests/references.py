"""The reference libraries: tokenizers that they train on the spot, and holding ours to theirs."""

import io
import json
import random
import unicodedata
from functools import cache

import numpy as np
import sentencepiece
import tiktoken
import tokenizers
from effort import THOROUGH
from mistral_common.tokens.tokenizers.base import SpecialTokenPolicy
from mistral_common.tokens.tokenizers.tekken import Tekkenizer
from support import FRAGMENTS, sample_text
from tokenizers import AddedToken, Regex, decoders, models, processors, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

from bpe_explorer.core.base.job import finish
from bpe_explorer.formats import table
from bpe_explorer.formats.reading import read_tokenizer
from bpe_explorer.formats.source import MAIN, TokenizerSource

LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
CLIP = r"'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
DEEPSEEK_V3 = (
    r"\p{N}{1,3}",
    "[一-龥぀-ゟ゠-ヿ]+",
    "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+"
    "| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
)
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
# What normalisers trip over.
ODD = [
    *"ﬁ½ＡİΣéÅ가ᄀ\u1161\u11a8ｶﾞ\u0323\u0307\u200d\ufeff\ufffd\xad—。_²",
    "e\u0301",
    " the",
    "ing",
    "   ",
    "\n\n",
]
ADDED = [
    AddedToken("<s>", special=True),
    AddedToken("</s>", special=True, rstrip=True),
    AddedToken("<mask>", special=True, lstrip=True),
    AddedToken("<s>x", special=True, normalized=True),
    AddedToken("Sea", single_word=True),
    AddedToken("s>", normalized=False),
    AddedToken("<both>", lstrip=True, rstrip=True, normalized=False),
]


def byte_level(prefix_space=False, regex=False):
    return pre.ByteLevel(add_prefix_space=prefix_space, use_regex=regex)


def split(pattern, behavior="isolated", invert=False):
    return pre.Split(Regex(pattern), behavior, invert)


_AS_LLAMA2 = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
_FALLBACK = {"unk_token": "<unk>", "byte_fallback": True, "fuse_unk": True}
_BYTES = [decoders.ByteLevel()]
# The model and its options, normalisers, pre-tokenizers and decoders of each family.
FAMILIES = {
    "gpt2": ("BPE", {}, [], [byte_level(regex=True)], _BYTES),
    "roberta": ("BPE", {}, [], [byte_level(True, True)], _BYTES),
    "llama3": ("BPE", {"ignore_merges": True}, [], [split(LLAMA3), byte_level()], _BYTES),
    "qwen": ("BPE", {}, [norm.NFC()], [split(LLAMA3.replace("{1,3}", "")), byte_level()], _BYTES),
    "smollm": ("BPE", {}, [], [pre.Digits(True), byte_level(regex=True)], _BYTES),
    "deepseek": (
        "BPE",
        {},
        [],
        [split(r"\p{N}{1,3}"), split("[一-龥぀-ゟ゠-ヿ]+"), split(r"\s?\p{L}+"), split(r"\s+$"), byte_level()],
        _BYTES,
    ),
    "deepseek-v3": ("BPE", {}, [], [*map(split, DEEPSEEK_V3), byte_level()], _BYTES),
    "falcon": (
        "BPE",
        {},
        [],
        [pre.Punctuation("contiguous"), byte_level(regex=True), pre.Digits(), split("[0-9][0-9][0-9]")],
        _BYTES,
    ),
    "bloom": ("BPE", {}, [], [split(r" ?[^(\s|[.,!?…。，、।۔،])]+"), byte_level()], _BYTES),
    "clip": (
        "BPE",
        {"end_of_word_suffix": "</w>", "unk_token": "<unk>"},
        [norm.NFC(), norm.Replace(Regex(r"\s+"), " "), norm.Lowercase()],
        [split(CLIP, "removed", invert=True), byte_level(regex=True)],
        _BYTES,
    ),
    "llama2": ("BPE", _FALLBACK, [norm.Prepend("▁"), norm.Replace(" ", "▁")], [], _AS_LLAMA2),
    "mistral": ("BPE", _FALLBACK, [], [pre.Metaspace(prepend_scheme="first", split=False)], _AS_LLAMA2),
    "gemma": (
        "BPE",
        _FALLBACK,
        [norm.Replace(" ", "▁")],
        [pre.Split(" ", "merged_with_previous")],
        _AS_LLAMA2[:3],
    ),
    "nllb": (
        "BPE",
        {"unk_token": "<unk>", "fuse_unk": True},
        [norm.Nmt(), norm.NFKC(), norm.Strip()],
        [pre.Metaspace(prepend_scheme="first")],
        [decoders.Metaspace()],
    ),
    "gpt1": (
        "BPE",
        {"unk_token": "<unk>", "end_of_word_suffix": "</w>"},
        [norm.BertNormalizer()],
        [pre.BertPreTokenizer()],
        [decoders.BPEDecoder()],
    ),
    "prefixed": (
        "BPE",
        {"continuing_subword_prefix": "@@"},
        [norm.NFD(), norm.StripAccents()],
        [pre.Whitespace()],
        [],
    ),
    "spelled": ("BPE", {}, [norm.ByteLevel()], [pre.CharDelimiterSplit("e"), pre.FixedLength(7)], _BYTES),
    "bert": ("WordPiece", {}, [norm.BertNormalizer()], [pre.BertPreTokenizer()], [decoders.WordPiece()]),
    "byte-pieces": (
        "WordPiece",
        {},
        [],
        [byte_level(regex=True)],
        [decoders.WordPiece(cleanup=False), *_BYTES],
    ),
    "t5": (
        "Unigram",
        {},
        ["character map"],
        [pre.WhitespaceSplit(), pre.Metaspace()],
        [decoders.Metaspace()],
    ),
    "albert": ("Unigram", _FALLBACK, [norm.NFKD(), norm.Lowercase()], [pre.Metaspace()], _AS_LLAMA2),
}


def training_lines():
    lines = sample_text().splitlines(keepends=True)
    return lines[::2] + [
        first + second for first in FRAGMENTS[:30] for second in FRAGMENTS[:30] if "\0" not in first + second
    ]


@cache
def family_json(name):
    """A small tokenizer.json with that family's pipeline, trained by Hugging Face."""
    kind, options, normalizers, cuts, decoding = FAMILIES[name]
    common = {"vocab_size": 1100, "special_tokens": ["<unk>"], "show_progress": False}
    if decoding is _BYTES:
        common["initial_alphabet"] = pre.ByteLevel.alphabet()
    if kind == "BPE":
        affixes = {key: value for key, value in options.items() if key.endswith("fix")}
        model, trainer = models.BPE(**options), trainers.BpeTrainer(max_token_length=12, **common, **affixes)
    elif kind == "WordPiece":
        model = models.WordPiece(unk_token="<unk>", max_input_chars_per_word=14)
        trainer = trainers.WordPieceTrainer(**common)
    else:
        model, trainer = models.Unigram(), trainers.UnigramTrainer(unk_token="<unk>", **common)
    theirs = tokenizers.Tokenizer(model)
    theirs.normalizer = (
        norm.Sequence([_character_map() if each == "character map" else each for each in normalizers])
        if normalizers
        else None
    )
    theirs.pre_tokenizer = pre.Sequence(cuts) if cuts else None
    theirs.decoder = decoders.Sequence(decoding) if decoding else None
    theirs.train_from_iterator(training_lines(), trainer)
    document = json.loads(theirs.to_str())
    if options.get("byte_fallback"):
        vocab, document["model"]["byte_fallback"] = document["model"]["vocab"], True
        if kind == "BPE":
            vocab |= {token: len(vocab) + byte for byte, token in enumerate(BYTE_TOKENS)}
        else:
            vocab += [[token, -30.0] for token in BYTE_TOKENS]
    theirs = tokenizers.Tokenizer.from_str(json.dumps(document))
    theirs.add_tokens(ADDED)
    first, last = ((token, theirs.token_to_id(token)) for token in ("<s>", "</s>"))
    theirs.post_processor = {
        "gpt2": processors.ByteLevel(),
        "roberta": processors.RobertaProcessing(last, first),
        "bert": processors.BertProcessing(last, first),
    }.get(name, processors.Sequence([processors.TemplateProcessing("<s> $A", special_tokens=[first])]))
    return theirs.to_str().encode()


@cache
def sentencepiece_model(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(training_lines()),
        model_writer=model,
        **{"vocab_size": 1300, "hard_vocab_limit": False, "minloglevel": 2, "num_threads": 1} | options,
    )
    return model.getvalue()


def _character_map():
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    return norm.Precompiled(ModelProto.FromString(sentencepiece_model()).normalizer_spec.precompiled_charsmap)


def read(data, format=table.TOKENIZER_JSON, pattern=None):
    data = json.dumps(data).encode() if isinstance(data, dict) else data
    return finish(read_tokenizer(TokenizerSource(format.name, {MAIN: data}, pattern)))


@cache
def _assigned():
    """As of Unicode 3.2, with the marks and symbols of this Python's: characters that every engine knows."""
    everything = [
        chr(code) for code in range(0x20000) if unicodedata.category(chr(code)) not in ("Cn", "Cs", "Co")
    ]
    old = [each for each in everything if unicodedata.ucd_3_2_0.category(each) != "Cn"]
    return old, [each for each in old if unicodedata.category(each) != "Lo"]


def generated_texts(extra=(), count=300):
    chance = random.Random(0)
    pools = [FRAGMENTS, ODD, ODD, *_assigned(), [" "], list(extra) or FRAGMENTS]
    texts = [
        "".join(chance.choice(chance.choice(pools)) for _ in range(chance.randrange(12)))
        for _ in range(count if THOROUGH else count // 10)
    ]
    lines = sample_text().splitlines(keepends=True)
    return [*texts, "".join(texts), "".join(lines[:: 1 if THOROUGH else 23])]


class HuggingFace:
    def __init__(self, data):
        self.tokenizer = tokenizers.Tokenizer.from_str(data.decode())
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.modes = [{}, {"specials": True}, {"specials": True, "template": True}]

    def encode(self, text, specials=False, template=False):
        self.tokenizer.encode_special_tokens = not specials
        return self.tokenizer.encode(text, add_special_tokens=template).ids

    def decode(self, ids):
        # With no tokens at all, one of its decoders panics.
        return self.tokenizer.decode(ids, skip_special_tokens=False) if ids else ""


class SentencePiece:
    modes = ({},)

    def __init__(self, data):
        processor = sentencepiece.SentencePieceProcessor(model_proto=data)
        self.encode, self.decode = processor.encode, processor.decode


class Tiktoken:
    modes = ({}, {"specials": True})

    def __init__(self, ranks, pat_str, special_tokens):
        self.encoding = tiktoken.Encoding(
            "", pat_str=pat_str, mergeable_ranks=ranks, special_tokens=special_tokens
        )
        self.decode = self.encoding.decode

    def encode(self, text, specials=False):
        return self.encoding.encode(text, allowed_special="all" if specials else set(), disallowed_special=())


class Tekken:
    modes = ({}, {"template": True})

    def __init__(self, path):
        self.tokenizer = Tekkenizer.from_file(path)

    def encode(self, text, template=False):
        return self.tokenizer.encode(text, bos=template, eos=False)

    def decode(self, ids):
        return self.tokenizer.decode(ids, SpecialTokenPolicy.KEEP)


def assert_same(ours, theirs, texts=None, decodes=True):
    """Ids and decoded text; and the trace, which the window shows, gives those ids too."""
    for text in generated_texts(token.content for token in ours.pipeline.added) if texts is None else texts:
        for mode in theirs.modes:
            ids = theirs.encode(text, **mode)
            assert ours.encode(text, **mode).tolist() == ids, (text[:200], mode)
            if decodes:
                assert ours.decode(ids).decode(errors="replace") == theirs.decode(ids), (text[:200], mode)
        trace = finish(ours.trace(text.encode(), specials=True))
        assert trace.tokens_at(ours.last_step)[1].tolist() == ours.encode(text, specials=True).tolist()
        for offsets in (trace.starts, trace.ends):
            assert (np.diff(offsets, prepend=0, append=len(trace.text)) >= 0).all(), text[:200]
