"""Small model folders for each class of transformers, and AutoTokenizer as the reference for them."""

import json
from functools import cache

import transformers
from model_files import AS_LLAMA2
from references import family_json, sentencepiece_model
from sentencepiece.sentencepiece_model_pb2 import ModelProto

WHISPER_TOKENS = ["<|endoftext|>", "<|startoftranscript|>", "<|en|>", "<|zh|>", "<|de|>", "<|translate|>"]
WHISPER_TOKENS += ["<|transcribe|>", "<|notimestamps|>"]
_UNIGRAM = {"control_symbols": "[CLS],[SEP]", "user_defined_symbols": "<sep>,sea"}
_LIKE_T5 = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}


def _vocab_and_merges(family, *more):
    model = json.loads(family_json(family))["model"]
    vocab = model["vocab"] | {token: len(model["vocab"]) + at for at, token in enumerate(more)}
    return {"vocab.json": vocab, "merges.txt": "#version: 0.2\n" + "\n".join(map(" ".join, model["merges"]))}


def _without_added_tokens(family):
    return json.loads(family_json(family)) | {"added_tokens": [], "post_processor": None}


def _vocab_txt():
    vocab = json.loads(family_json("bert"))["model"]["vocab"]
    return {"vocab.txt": "\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "A", "é", *vocab])}


def _with_vocab_json(model, *names):
    """The model under each of these names, and a vocab.json that numbers its pieces backwards."""
    pieces = [piece.piece for piece in ModelProto.FromString(model).pieces]
    vocab = {piece: at for at, piece in enumerate(["<pad>", *reversed(pieces)])}
    return dict.fromkeys(names, model) | {"vocab.json": vocab}


@cache
def files_of(kind):
    """The files that hold the tokens, by their names. The kind may be the name of a SentencePiece model."""
    makers = {
        "wordpiece": _vocab_txt,
        "bytes": lambda: _vocab_and_merges("gpt2", "<|endoftext|>", "<s>", "</s>"),
        "whisper": lambda: _vocab_and_merges("gpt2", *WHISPER_TOKENS),
        "clip": lambda: _vocab_and_merges("clip", "<|startoftext|>", "<|endoftext|>"),
        "llama": lambda: {"tokenizer.model": sentencepiece_model(**AS_LLAMA2)},
        "plain": lambda: {"tokenizer.model": sentencepiece_model()},
        "spiece.model": lambda: {"spiece.model": sentencepiece_model(**_LIKE_T5, **_UNIGRAM)},
        "json": lambda: {"tokenizer.json": _without_added_tokens("qwen")},
        "nllb": lambda: {"sentencepiece.bpe.model": sentencepiece_model(model_type="bpe")},
        "marian": lambda: _with_vocab_json(sentencepiece_model(), "source.spm", "target.spm"),
        "m2m100": lambda: _with_vocab_json(sentencepiece_model(model_type="bpe"), "sentencepiece.bpe.model"),
    }
    return makers[kind]() if kind in makers else {kind: sentencepiece_model(**_UNIGRAM)}


def config_of(name, **settings):
    suffix = "TokenizerFast" if name == "PreTrained" else "Tokenizer"
    return {"tokenizer_class": name + suffix} | settings


def write_folder(folder, files, config=None):
    """Each file is given as bytes, as text or as JSON."""
    folder.mkdir(exist_ok=True)
    if config is not None:
        files = files | {"tokenizer_config.json": config}
    for name, content in files.items():
        text = json.dumps(content) if isinstance(content, dict) else content
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


class Transformers:
    modes = ({"specials": True}, {"specials": True, "template": True})

    def __init__(self, folder):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def encode(self, text, specials, template=False):
        return self.tokenizer.encode(text, add_special_tokens=template)


_STRIPPING_END = {"__type": "AddedToken", "content": "</s>", "lstrip": True, "normalized": True}
_NLLB = {"additional_special_tokens": ["eng_Latn", "fra_Latn"]}
_BERTS = ["Bert", "ConvBert", "DistilBert", "Electra", "LayoutLM", "Lxmert", "MobileBert", "SqueezeBert"]
_LIKE_GPT2 = ["GPT2", "CodeGen", "Roberta", "Bart", "LED", "Longformer", "Mvp", "Deberta", "GPTNeoX"]

# Each class, with the kind of its files and some settings.
CASES = [
    *((name, "wordpiece", {}) for name in [*_BERTS, "MPNet", "BertJapanese"]),
    ("Bert", "wordpiece", {"do_lower_case": False, "strip_accents": True, "tokenize_chinese_chars": False}),
    *((name, "bytes", {}) for name in [*_LIKE_GPT2, "Cohere", "Qwen2"]),
    ("Qwen3_5", "json", {"unk_token": None, "eos_token": None, "pad_token": None}),
    ("GPT2", "bytes", {"add_prefix_space": True, "add_eos_token": True, "image_token": "<image>"}),
    ("Qwen2", "bytes", {"add_prefix_space": True, "extra_special_tokens": {"audio_token": "<a>"}}),
    ("Roberta", "bytes", {"cls_token": "<c>", "extra_special_tokens": ["<x>", "<y>"]}),
    (
        "Bert",
        "wordpiece",
        {"model_specific_special_tokens": {"x_token": "<x>"}, "extra_special_tokens": ["<y>"]},
    ),
    ("Bert", "wordpiece", {"model_specific_special_tokens": {"x_token": "<x>"}, "y_token": "<y>"}),
    ("Whisper", "whisper", {}),
    ("Whisper", "whisper", {"language": "German", "task": "translate", "predict_timestamps": True}),
    ("CLIP", "clip", {}),
    ("Llama", "llama", {}),
    ("Llama", "llama", {"legacy": True, "add_bos_token": True}),
    ("Llama", "llama", {"add_prefix_space": False, "add_eos_token": True}),
    ("CodeLlama", "llama", {"fill_token": None}),
    ("Gemma", "llama", {"add_bos_token": True}),
    ("PreTrained", "llama", {"add_bos_token": True}),
    ("PreTrained", "llama", {"legacy": False}),
    ("PreTrained", "plain", {}),
    ("Nllb", "nllb", _NLLB),
    ("Nllb", "nllb", _NLLB | {"src_lang": "fra_Latn", "legacy_behaviour": True}),
    *((name, "sentencepiece.bpe.model", {}) for name in ["XLMRoberta", "Camembert", "MBart", "MBart50"]),
    ("XLMRoberta", "sentencepiece.bpe.model", {"add_prefix_space": False}),
    ("MBart50", "sentencepiece.bpe.model", {"src_lang": "sl_SI"}),
    *((name, "spiece.model", {}) for name in ["T5", "Albert", "XLNet", "Pegasus", "BigBird"]),
    ("Pegasus", "spiece.model", {"mask_token": "<mask_2>", "offset": 5}),
    ("T5", "spiece.model", {"extra_ids": 3}),
    ("Albert", "spiece.model", {"keep_accents": True, "do_lower_case": False}),
    ("XLNet", "spiece.model", {"do_lower_case": True}),
    ("XGLM", "plain", {}),
    ("DebertaV2", "spm.model", {}),
    ("DebertaV2", "spm.model", {"do_lower_case": True, "split_by_punct": True, "add_prefix_space": False}),
    ("Albert", "spiece.model", {"add_eos_token": True, "add_prefix_space": None}),
    ("Llama", "llama", {"add_prefix_space": None, "eos_token": _STRIPPING_END}),
    ("Qwen2", "bytes", {"eos_token": _STRIPPING_END}),
    ("M2M100", "m2m100", {"additional_special_tokens": ["__af__", "__am__", "<more>"]}),
    ("Marian", "marian", {}),
    ("M2M100", "m2m100", {"src_lang": "zu"}),
]
