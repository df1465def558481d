"""The table of the classes of transformers that we follow, as they are in its version 5.

To follow another class, read its `__init__` there, add a row here, and add its name to the tests' list.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from bpe_explorer.formats.classes import numbering, pipelines, templates, unfollowed
from bpe_explorer.formats.classes.numbering import Scored
from bpe_explorer.formats.classes.settings import ClassSettings
from bpe_explorer.formats.classes.templates import TemplateRule, by_roles
from bpe_explorer.formats.json_fields import Json


@dataclass(frozen=True, kw_only=True)
class ClassRow:
    """What one class does beyond its files."""

    # The model's options, as a tokenizer.json has them. An "unk_token" of True is the token with that role.
    # If Unigram lacks that token, its "unk_id" is used, which is a setting where the defaults have one.
    model: Json = field(default_factory=dict)
    # Builds the pipeline. Without this, the class runs the pipeline that its files have.
    sections: Callable[[ClassSettings, list[Json]], Json] | None = None
    defaults: Json = field(default_factory=dict)  # the settings that a config need not give
    mask_options: Json = field(default_factory=dict)  # for a mask token that is given as plain text
    # Without this, the template is the tokenizer.json's, or else is what the settings ask for.
    template: TemplateRule | None = None
    template_gives_way: bool = False  # to the tokenizer.json's, or to what the settings ask for
    drops_options: bool = False  # its special tokens lose options such as "lstrip"
    renumber: Callable[[ClassSettings, Scored], Scored] = numbering.unchanged
    extras: Callable[[ClassSettings, list[Any]], list[Any]] = numbering.found_extras
    notes: Callable[[ClassSettings], list[str]] = unfollowed.nothing
    # Such a class does not use the library tokenizers. It reads no tokenizer.json, believes the ids that the
    # settings give to added tokens, and looks for those before it normalises.
    is_plain_python: bool = False
    # Transformers finds a SentencePiece model under this name, or as tokenizer.model.
    sentencepiece_name: str = "tokenizer.model"
    needs_tokenizer_json: bool = False  # transformers finds no tokens in its other files
    has_ids_in_vocab_json: bool = False  # SentencePiece finds the tokens, and a vocab.json numbers them


def _roles(**token_by_role: str) -> Json:
    return {f"{role}_token": token for role, token in token_by_role.items()}


_END = "<|endoftext|>"
_GPT2_TOKENS = _roles(bos=_END, eos=_END, unk=_END)
_LLAMA_TOKENS = _roles(bos="<s>", eos="</s>", unk="<unk>")
_T5_TOKENS = _roles(eos="</s>", unk="<unk>", pad="<pad>")
_FAIRSEQ_TOKENS = _LLAMA_TOKENS | _roles(sep="</s>", pad="<pad>", cls="<s>")
_ROBERTA_TOKENS = _FAIRSEQ_TOKENS | _roles(mask="<mask>")
_BERT_TOKENS = _roles(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
_DEBERTA_TOKENS = _BERT_TOKENS | _roles(bos="[CLS]", eos="[SEP]")
_TAKES_SPACE_BEFORE = {"lstrip": True}

_SPIECE = "spiece.model"
_FAIRSEQ_FILE = "sentencepiece.bpe.model"

_BPE = {"type": "BPE"}
_BPE_WITH_BYTES = {"type": "BPE", "byte_fallback": True, "fuse_unk": True}
_UNIGRAM = {"type": "Unigram", "unk_token": True, "unk_id": 0}
_FAIRSEQ_UNIGRAM = {"type": "Unigram", "unk_id": 3}

_CLS_AND_SEP = by_roles(("cls_token",), ("sep_token",))
_BOS_AND_EOS = by_roles(("bos_token",), ("eos_token",))
_ONLY_EOS = by_roles(after=("eos_token",))

# The general class has many names, such as PreTrainedTokenizerFast. It only adds the settings' tokens.
GENERAL = ClassRow()

_BERT = ClassRow(
    model={"type": "WordPiece", "unk_token": True},
    sections=pipelines.bert,
    defaults=_BERT_TOKENS,
    template=_CLS_AND_SEP,
)
_GPT2 = ClassRow(model=_BPE, sections=pipelines.gpt2, defaults=_GPT2_TOKENS)
_ROBERTA = replace(_GPT2, defaults=_ROBERTA_TOKENS, template=_CLS_AND_SEP)
_QWEN2 = ClassRow(
    model=_BPE, sections=pipelines.qwen2, defaults=_roles(eos=_END, unk=_END, pad=_END), drops_options=True
)
_T5 = ClassRow(
    model={"type": "Unigram", "unk_id": 2},
    sections=pipelines.t5,
    sentencepiece_name=_SPIECE,
    defaults=_T5_TOKENS,
    template=_ONLY_EOS,
    renumber=numbering.t5,
    extras=numbering.t5_extras,
)

# Each class is under its name without "Tokenizer" or "TokenizerFast".
CLASSES = {
    "TokenizersBackend": GENERAL,
    "PreTrained": GENERAL,
    "PythonBackend": GENERAL,
    "Bloom": GENERAL,
    # WordPiece.
    "Bert": _BERT,
    "ConvBert": _BERT,
    "DistilBert": _BERT,
    "Electra": _BERT,
    "LayoutLM": _BERT,
    "Lxmert": _BERT,
    "MobileBert": _BERT,
    "SqueezeBert": _BERT,
    "MPNet": replace(_BERT, defaults=_ROBERTA_TOKENS | _roles(unk="[UNK]"), mask_options=_TAKES_SPACE_BEFORE),
    "BertJapanese": replace(
        _BERT, sections=pipelines.bert_japanese, notes=unfollowed.bert_japanese, is_plain_python=True
    ),
    # Byte-level BPE.
    "GPT2": _GPT2,
    "CodeGen": _GPT2,
    "Whisper": replace(_GPT2, template=templates.whisper),
    "Roberta": _ROBERTA,
    "Bart": _ROBERTA,
    "LED": _ROBERTA,
    "Longformer": _ROBERTA,
    "Mvp": _ROBERTA,
    "Deberta": replace(_ROBERTA, defaults=_DEBERTA_TOKENS),
    "GPTNeoX": ClassRow(
        model=_BPE,
        sections=pipelines.gpt_neox,
        defaults=_GPT2_TOKENS | _roles(pad="<|padding|>"),
        template=templates.as_asked,
    ),
    "Cohere": ClassRow(
        model=_BPE,
        sections=pipelines.cohere,
        defaults=_roles(bos="<BOS_TOKEN>", eos="<|END_OF_TURN_TOKEN|>", unk="<UNK>", pad="<PAD>")
        | _roles(sep="<SEP>", cls="<CLS>", mask="<MASK_TOKEN>"),
    ),
    "Qwen2": _QWEN2,
    "Qwen3_5": replace(_QWEN2, sections=pipelines.qwen3_5, drops_options=False, needs_tokenizer_json=True),
    "CLIP": ClassRow(
        model={"type": "BPE", "end_of_word_suffix": "</w>", "unk_token": True},
        sections=pipelines.clip,
        defaults=_roles(bos="<|startoftext|>", eos=_END, unk=_END, pad=_END),
        template=_BOS_AND_EOS,
    ),
    # BPE from SentencePiece.
    "Llama": ClassRow(model=_BPE_WITH_BYTES, sections=pipelines.llama, defaults=_LLAMA_TOKENS),
    "CodeLlama": ClassRow(
        model=_BPE_WITH_BYTES | {"unk_token": True},
        sections=pipelines.code_llama,
        defaults=_LLAMA_TOKENS
        | _roles(prefix="▁<PRE>", middle="▁<MID>", suffix="▁<SUF>", eot="▁<EOT>", fill="<FILL_ME>")
        | {"add_bos_token": True},
        template=templates.as_asked,
        notes=unfollowed.code_llama,
    ),
    "Gemma": ClassRow(
        model=_BPE_WITH_BYTES | {"unk_token": True},
        sections=pipelines.gemma,
        defaults=_roles(bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>", mask="<mask>"),
    ),
    "Nllb": ClassRow(
        sentencepiece_name=_FAIRSEQ_FILE,
        model={"type": "BPE", "fuse_unk": True, "unk_token": True},
        sections=pipelines.nllb,
        defaults=_ROBERTA_TOKENS,
        mask_options=_TAKES_SPACE_BEFORE | {"normalized": True},
        template=templates.nllb,
        renumber=numbering.nllb,
    ),
    # Unigram.
    "T5": _T5,
    "XLMRoberta": ClassRow(
        sentencepiece_name=_FAIRSEQ_FILE,
        model=_FAIRSEQ_UNIGRAM,
        sections=pipelines.xlm_roberta,
        defaults=_ROBERTA_TOKENS,
        template=_BOS_AND_EOS,
        renumber=numbering.xlm_roberta,
    ),
    "Camembert": ClassRow(
        sentencepiece_name=_FAIRSEQ_FILE,
        model=_UNIGRAM,
        sections=pipelines.xlm_roberta,
        defaults=_ROBERTA_TOKENS,
        mask_options=_TAKES_SPACE_BEFORE,
        template=_BOS_AND_EOS,
        renumber=numbering.camembert,
        extras=numbering.camembert_extras,
    ),
    "MBart": ClassRow(
        sentencepiece_name=_FAIRSEQ_FILE,
        model=_FAIRSEQ_UNIGRAM,
        sections=pipelines.mbart,
        defaults=_ROBERTA_TOKENS,
        mask_options=_TAKES_SPACE_BEFORE,
        template=templates.mbart,
        renumber=numbering.mbart,
        extras=numbering.mbart_extras,
    ),
    "MBart50": ClassRow(
        sentencepiece_name=_FAIRSEQ_FILE,
        model=_FAIRSEQ_UNIGRAM,
        sections=pipelines.mbart50,
        defaults=_ROBERTA_TOKENS,
        mask_options=_TAKES_SPACE_BEFORE,
        template=templates.mbart50,
        renumber=numbering.mbart50,
        extras=numbering.mbart50_extras,
    ),
    "XGLM": ClassRow(
        model=_FAIRSEQ_UNIGRAM,
        sections=pipelines.xglm,
        defaults=_FAIRSEQ_TOKENS,
        template=by_roles(before=("eos_token",)),
        extras=numbering.xglm_extras,
    ),
    "Albert": ClassRow(
        sentencepiece_name=_SPIECE,
        model={"type": "Unigram", "unk_id": 1},
        sections=pipelines.albert,
        defaults=_DEBERTA_TOKENS | _roles(unk="<unk>", pad="<pad>"),
        template=_CLS_AND_SEP,
        template_gives_way=True,
    ),
    "XLNet": ClassRow(
        sentencepiece_name=_SPIECE,
        model={"type": "Unigram"},
        sections=pipelines.xlnet,
        defaults=_ROBERTA_TOKENS | _roles(sep="<sep>", cls="<cls>") | {"unk_id": 0},
        mask_options=_TAKES_SPACE_BEFORE,
        template=by_roles(after=("sep_token", "cls_token")),
        extras=numbering.xlnet_extras,
    ),
    "DebertaV2": ClassRow(
        sentencepiece_name="spm.model",
        model=_UNIGRAM,
        sections=pipelines.deberta_v2,
        defaults=_DEBERTA_TOKENS | {"unk_id": 1},
        template=_CLS_AND_SEP,
    ),
    "Pegasus": ClassRow(
        sentencepiece_name=_SPIECE,
        model=_UNIGRAM,
        sections=pipelines.pegasus,
        defaults=_T5_TOKENS | {"mask_token": "<mask_2>", "mask_token_sent": "<mask_1>"},
        template=_ONLY_EOS,
        renumber=numbering.pegasus,
        extras=numbering.pegasus_extras,
    ),
    "BigBird": ClassRow(
        sentencepiece_name=_SPIECE,
        model=_UNIGRAM | {"unk_id": 100},
        sections=pipelines.big_bird,
        defaults=_BERT_TOKENS | _LLAMA_TOKENS | _roles(pad="<pad>"),
        mask_options=_TAKES_SPACE_BEFORE,
        template=_CLS_AND_SEP,
    ),
    # SentencePiece itself, with other ids.
    "Marian": ClassRow(
        defaults=_T5_TOKENS, template=_ONLY_EOS, is_plain_python=True, has_ids_in_vocab_json=True
    ),
    "M2M100": ClassRow(
        defaults=_LLAMA_TOKENS | _roles(sep="</s>", pad="<pad>"),
        template=templates.m2m100,
        is_plain_python=True,
        has_ids_in_vocab_json=True,
    ),
}
