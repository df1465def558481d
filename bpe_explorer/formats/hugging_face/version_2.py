"""Says in the words of version 1.0 what tokenizers 1.0 saves as version 2.0."""

from typing import Any

from bpe_explorer.core.pipeline.patterns import name_of
from bpe_explorer.formats.hugging_face.components import byte_level, flattened, not_implemented, sequence
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma
from bpe_explorer.formats.long_json import Json, field, typed


def as_version_1(document: Json, model: Json) -> Json:
    cuts = _in_old_words(document.get("pre_tokenizer"), "pretokenizers")
    prefix_space = False
    match document.get("piece_normalizer"):
        case None:
            pass
        case {"type": "PrefixSpace"}:
            prefix_space = True
        case {"type": "Metaspace"} as options:
            cuts = _with_metaspace(options, cuts)
        case other:
            raise not_implemented(f"the piece normaliser {str(other)[:60]}")
    if field(model, "byte_level", bool, False):
        as_gpt2 = bool(cuts) and _cuts_as_gpt2(cuts[-1])
        if prefix_space and len(cuts) > as_gpt2:
            raise not_implemented("PrefixSpace with a pre-tokenizer other than GPT-2's")
        cuts = [*cuts[: len(cuts) - as_gpt2], byte_level(as_gpt2, prefix_space)]
    elif prefix_space:
        raise not_implemented("PrefixSpace in a model that is not byte-level")
    return {
        "normalizer": sequence("normalizers", _in_old_words(document.get("normalizer"), "normalizers")),
        "pre_tokenizer": sequence("pretokenizers", cuts),
        "post_processor": _with_named_ids(document.get("post_processor")),
        "decoder": sequence("decoders", _in_old_words(document.get("decoder"), "decoders")),
    }


def _in_old_words(component: Any, key: str) -> list[Json]:
    parts = []
    for each in flattened(component, key):
        if isinstance(pattern := field(each, "pattern", dict, {}).get("Regex"), dict):
            source = field(pattern, "pattern", str)
            is_native = field(pattern, "syntax", str, "") == "oniguruma"
            each["pattern"] = {"Regex": source if is_native else for_oniguruma(name_of(source))}
        parts.append({"behavior": "Isolated", "invert": False} | each if each["type"] == "Split" else each)
    return parts


def _with_named_ids(component: Any) -> Json | None:
    """A template's items hold their ids, where they used to name an entry that does."""
    processors = flattened(component, "processors")
    for each in processors:
        if each["type"] == "TemplateProcessing" and "special_tokens" not in each:
            each["special_tokens"] = {}
            for key in ("single", "pair"):
                each[key] = [_item(item, each["special_tokens"]) for item in field(each, key, list, [])]
    return sequence("processors", processors)


def _item(item: Any, named: Json) -> Json:
    type_id = field(typed(item, dict, "a template's item"), "type_id", int, 0)
    if "seq" in item:
        return {"Sequence": {"id": item["seq"], "type_id": type_id}}
    ids = field(item, "ids", list)
    name = str(ids)
    named[name] = {"id": name, "ids": ids, "tokens": list(map(str, ids))}
    return {"SpecialToken": {"id": name, "type_id": type_id}}


def _cuts_as_gpt2(cut: Json) -> bool:
    return cut.get("pattern") == {"Regex": for_oniguruma("gpt2")} and cut["behavior"] == "Isolated"


def _with_metaspace(options: Json, cuts: list[Json]) -> list[Json]:
    marker, scheme = field(options, "replacement", str), field(options, "prepend", str)
    metaspace = {"type": "Metaspace", "replacement": marker, "prepend_scheme": scheme, "split": False}
    if field(options, "whitespace_match", str, "only_space") == "only_space":
        return [metaspace, *cuts]
    if scheme != "always" or not cuts or cuts[0].get("pattern") != {"String": marker}:
        raise not_implemented("a Metaspace for any whitespace that does not cut the text into words")
    return [{"type": "WhitespaceSplit"}, metaspace, *cuts]
