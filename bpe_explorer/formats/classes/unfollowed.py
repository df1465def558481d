"""The settings that we do not follow. Each function refuses one of them, or returns a note on each."""

from bpe_explorer.formats.classes.settings import ClassSettings
from bpe_explorer.formats.hugging_face.components import not_implemented
from bpe_explorer.formats.token_ids import quoted

_IN_ANY_CLASS = {
    "split_special_tokens": "transformers reads special tokens as plain text. Switch them off for its ids",
    "fix_mistral_regex": "transformers may cut the text by another pattern, and give other ids",
    "fast_tokenizer_files": "transformers may read another file, and give other ids",
    "sp_model_kwargs": "transformers may pass it to SentencePiece, and give other ids",
}


def in_any_class(settings: ClassSettings) -> list[str]:
    return [
        f"Its config sets {key}, which is not followed here: {effect}."
        for key, effect in _IN_ANY_CLASS.items()
        if settings.values.get(key)
    ]


def nothing(settings: ClassSettings) -> list[str]:
    return []


def code_llama(settings: ClassSettings) -> list[str]:
    gap = settings.token("fill_token")
    if not gap:
        return []
    return [f"Transformers rearranges a text that holds {quoted(gap.encode())}. That is not done here."]


def bert_japanese(settings: ClassSettings) -> list[str]:
    for key, followed in (("word_tokenizer_type", "basic"), ("subword_tokenizer_type", "wordpiece")):
        chosen = settings.text(key, followed)
        if chosen != followed:
            raise not_implemented(f"the {key.removesuffix('_type').replace('_', ' ')} {chosen[:40]!r}")
    for key in ("do_word_tokenize", "do_subword_tokenize"):
        if not settings.flag(key, True):
            raise not_implemented(f"{key}: false")
    notes = []
    if settings.values.get("never_split"):
        notes.append("Its config sets never_split, which is not followed here, so those words may be cut.")
    if settings.flag("do_lower_case"):
        notes.append("Its class writes a Σ that ends a word as ς. Here it becomes σ, which has another id.")
    return notes
