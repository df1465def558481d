"""Translates version 2.0 of tokenizer.json into version 1.0, which is all that the other files here know.

The library tokenizers saves version 2.0 from its own version 1.0 on. These are the differences:

- A "piece_normalizer" adds the first space, or writes spaces as ▁. In 1.0, a pre-tokenizer does that.
- The model has an option "byte_level". In 1.0, that is the pre-tokenizer "ByteLevel".
- A regular expression is an object that names its syntax. In 1.0, it is text in Oniguruma's syntax.
- The items of a template hold their ids. In 1.0, they name an entry that does.
"""

from typing import Any

from bpe_explorer.core.pipeline.patterns import name_of
from bpe_explorer.formats.hugging_face.components import byte_level, flattened, not_implemented, sequence
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma
from bpe_explorer.formats.json_fields import Json, field, typed


def as_version_1(document: Json, model: Json) -> Json:
    """Return the four sections of version 1.0 for a whole file of version 2.0 and its "model"."""
    pre_tokenizers = _pre_tokenizers(document, model)
    return {
        "normalizer": sequence("normalizers", _components(document.get("normalizer"), "normalizers")),
        "pre_tokenizer": sequence("pretokenizers", pre_tokenizers),
        "post_processor": _post_processor(document.get("post_processor")),
        "decoder": sequence("decoders", _components(document.get("decoder"), "decoders")),
    }


def _components(section: Any, key: str) -> list[Json]:
    """Return a section's components with their regular expressions as text, and no option left to default."""
    components = []
    for component in flattened(section, key):
        expression = field(component, "pattern", dict, {}).get("Regex")
        if isinstance(expression, dict):
            source = field(expression, "pattern", str)
            if field(expression, "syntax", str, "") != "oniguruma":
                source = for_oniguruma(name_of(source))
            component["pattern"] = {"Regex": source}
        if component["type"] == "Split":
            component = {"behavior": "Isolated", "invert": False} | component
        components.append(component)
    return components


def _pre_tokenizers(document: Json, model: Json) -> list[Json]:
    cuts = _components(document.get("pre_tokenizer"), "pretokenizers")
    adds_space = False
    match document.get("piece_normalizer"):
        case None:
            pass
        case {"type": "PrefixSpace"}:
            adds_space = True
        case {"type": "Metaspace"} as options:
            cuts = _with_metaspace(cuts, options)
        case other:
            raise not_implemented(f"the piece normaliser {str(other)[:60]}")
    if field(model, "byte_level", bool, False):
        return _with_byte_level(cuts, adds_space)
    if adds_space:
        raise not_implemented("PrefixSpace in a model that is not byte-level")
    return cuts


def _with_metaspace(cuts: list[Json], options: Json) -> list[Json]:
    marker = field(options, "replacement", str)
    scheme = field(options, "prepend", str)
    metaspace = {"type": "Metaspace", "replacement": marker, "prepend_scheme": scheme, "split": False}
    if field(options, "whitespace_match", str, "only_space") == "only_space":
        return [metaspace, *cuts]
    if scheme != "always" or not cuts or cuts[0].get("pattern") != {"String": marker}:
        raise not_implemented("a Metaspace for any whitespace that does not cut the text into words")
    return [{"type": "WhitespaceSplit"}, metaspace, *cuts]


def _with_byte_level(cuts: list[Json], adds_space: bool) -> list[Json]:
    # "ByteLevel" has GPT-2's pattern built in, so it takes the place of a last cut by that pattern.
    ends_with_gpt2 = len(cuts) > 0 and _is_gpt2_cut(cuts[-1])
    other_cuts = cuts[:-1] if ends_with_gpt2 else cuts
    if adds_space and other_cuts:
        raise not_implemented("PrefixSpace with a pre-tokenizer other than GPT-2's")
    return [*other_cuts, byte_level(use_regex=ends_with_gpt2, add_prefix_space=adds_space)]


def _is_gpt2_cut(cut: Json) -> bool:
    return cut.get("pattern") == {"Regex": for_oniguruma("gpt2")} and cut.get("behavior") == "Isolated"


def _post_processor(section: Any) -> Json | None:
    processors = flattened(section, "processors")
    for processor in processors:
        if processor["type"] == "TemplateProcessing" and "special_tokens" not in processor:
            entries: Json = {}
            processor["special_tokens"] = entries
            for key in ("single", "pair"):
                processor[key] = [_template_item(item, entries) for item in field(processor, key, list, [])]
    return sequence("processors", processors)


def _template_item(item: Any, entries: Json) -> Json:
    """Translate one item of a template. If it holds ids, add the entry that it must name to `entries`."""
    typed(item, dict, "a template's item")
    type_id = field(item, "type_id", int, 0)
    if "seq" in item:
        return {"Sequence": {"id": item["seq"], "type_id": type_id}}
    ids = field(item, "ids", list)
    name = str(ids)
    entries[name] = {"id": name, "ids": ids, "tokens": [str(token) for token in ids]}
    return {"SpecialToken": {"id": name, "type_id": type_id}}
