"""The pipeline that each class builds, as the sections of a tokenizer.json.

Each function is given the settings and the files' `character_map`. That is a list of one "Precompiled"
normaliser, or an empty one. It is all that a class keeps of the pipeline in its files.
"""

from bpe_explorer.formats.classes.settings import ClassSettings
from bpe_explorer.formats.hugging_face.components import (
    byte_level,
    replace_regex,
    replace_string,
    sequence,
    split,
)
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.sentencepiece_spacing import SPACE_MARKER, Spacing
from bpe_explorer.formats.vocab_families import CLIP_PATTERN
from bpe_explorer.formats.vocab_txt import bert_sections

_NFC = {"type": "NFC"}
_LOWER_CASE = {"type": "Lowercase"}
_WITHOUT_ACCENTS = [{"type": "NFKD"}, {"type": "StripAccents"}]
_PLAIN_QUOTES = [replace_string("``", '"'), replace_string("''", '"')]
_STRIP_END = {"type": "Strip", "strip_left": False, "strip_right": True}
_ONE_SPACE = replace_regex(" {2,}", " ")
_SPACES_AT_END = r"(?<! ) +\z"
_CUT_AT_WHITESPACE = {"type": "WhitespaceSplit"}
_FROM_MARKERS_AND_BYTES = [replace_string(SPACE_MARKER, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
_DROP_FIRST_SPACE = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
_QWEN3_5_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}"
    r"| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def _sections(normalizers: list[Json], cuts: list[Json], decoders: list[Json]) -> Json:
    return {
        "normalizer": sequence("normalizers", normalizers),
        "pre_tokenizer": sequence("pretokenizers", cuts),
        "decoder": sequence("decoders", decoders),
    }


# Classes that write a space as ▁, and cut before it.


def _metaspace(scheme: str, cuts: bool = True) -> Json:
    """Return the component that writes each space as ▁.

    `scheme` says where a ▁ is put in front: "always", "never", or only before the "first" piece.
    """
    return {"type": "Metaspace", "replacement": SPACE_MARKER, "prepend_scheme": scheme, "split": cuts}


def _marked_words(normalizers: list[Json], cuts: list[Json], scheme: str = "always") -> Json:
    """Return the sections that run these normalisers and cuts, and then cut before each ▁."""
    return _sections(normalizers, [*cuts, _metaspace(scheme)], [_metaspace(scheme)])


def _scheme_of(settings: ClassSettings) -> str:
    return "always" if settings.flag("add_prefix_space", True) else "never"


def xlm_roberta(settings: ClassSettings, character_map: list[Json]) -> Json:
    return _marked_words(character_map, [_CUT_AT_WHITESPACE], _scheme_of(settings))


def t5(settings: ClassSettings, character_map: list[Json]) -> Json:
    return _marked_words(character_map, [_CUT_AT_WHITESPACE])


def mbart(settings: ClassSettings, character_map: list[Json]) -> Json:
    normalizers = [*character_map, _STRIP_END, replace_regex(" {2,}", SPACE_MARKER)]
    return _marked_words(normalizers, [_CUT_AT_WHITESPACE])


def mbart50(settings: ClassSettings, character_map: list[Json]) -> Json:
    return _marked_words([*character_map, _STRIP_END, _ONE_SPACE], [])


def nllb(settings: ClassSettings, character_map: list[Json]) -> Json:
    normalizers = [*character_map, _ONE_SPACE] if character_map else []
    return _marked_words(normalizers, [])


def xglm(settings: ClassSettings, character_map: list[Json]) -> Json:
    return _marked_words([*character_map, _ONE_SPACE], [], _scheme_of(settings))


def pegasus(settings: ClassSettings, character_map: list[Json]) -> Json:
    first = character_map or [replace_string("\n", " ")]
    return _marked_words([*first, _ONE_SPACE], [])


def big_bird(settings: ClassSettings, character_map: list[Json]) -> Json:
    normalizers = [replace_regex(_SPACES_AT_END, ""), replace_regex(" {2,}", SPACE_MARKER)]
    return _marked_words(normalizers, [], _scheme_of(settings))


def albert(settings: ClassSettings, character_map: list[Json]) -> Json:
    normalizers = list(_PLAIN_QUOTES)
    if not settings.flag("keep_accents"):
        normalizers += _WITHOUT_ACCENTS
    if settings.flag("do_lower_case", True):
        normalizers.append(_LOWER_CASE)
    return _marked_words(normalizers + character_map, [_CUT_AT_WHITESPACE], _scheme_of(settings))


def xlnet(settings: ClassSettings, character_map: list[Json]) -> Json:
    normalizers = _PLAIN_QUOTES + _WITHOUT_ACCENTS
    if settings.flag("do_lower_case"):
        normalizers.append(_LOWER_CASE)
    return _marked_words(normalizers + character_map, [_CUT_AT_WHITESPACE])


def deberta_v2(settings: ClassSettings, character_map: list[Json]) -> Json:
    normalizers: list[Json] = [_LOWER_CASE] if settings.flag("do_lower_case") else []
    if character_map:
        normalizers += [*character_map, _STRIP_END, _ONE_SPACE]
    else:
        normalizers += [replace_regex(r"\s{2,}|[\n\r\t]", " "), _NFC, _STRIP_END]
    cuts = [{"type": "Punctuation", "behavior": "Isolated"}] if settings.flag("split_by_punct") else []
    return _marked_words(normalizers, cuts, "always" if settings.flag("add_prefix_space", True) else "first")


# Classes that write a space as ▁, and do not cut the text.


def _llama_adds_space(settings: ClassSettings) -> bool:
    """Return whether a space is put before the text. Unlike other classes, Llama's takes a null for true."""
    return settings.values.get("add_prefix_space") is None or settings.flag("add_prefix_space")


def llama(settings: ClassSettings, character_map: list[Json]) -> Json:
    """With "legacy", the text after each added token gets a ▁ of its own."""
    if not _llama_adds_space(settings):
        return _sections([], [_metaspace("never", cuts=False)], _FROM_MARKERS_AND_BYTES)
    scheme = "always" if settings.flag("legacy") else "first"
    return _sections([], [_metaspace(scheme, cuts=False)], [*_FROM_MARKERS_AND_BYTES, _DROP_FIRST_SPACE])


def code_llama(settings: ClassSettings, character_map: list[Json]) -> Json:
    scheme = "first" if _llama_adds_space(settings) else "never"
    return _sections([], [_metaspace(scheme, cuts=False)], [*_FROM_MARKERS_AND_BYTES, _DROP_FIRST_SPACE])


def gemma(settings: ClassSettings, character_map: list[Json]) -> Json:
    # This cut never happens, as no space is left by then. Gemma's own files have it too.
    cut = {"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious", "invert": False}
    return _sections([replace_string(" ", SPACE_MARKER)], [cut], _FROM_MARKERS_AND_BYTES)


def like_sentencepiece(settings: ClassSettings, character_map: list[Json], spacing: Spacing) -> Json:
    """Return the pipeline with which the general class imitates a SentencePiece model's own."""
    is_legacy = settings.flag("legacy", True)
    normalizers = list(character_map)
    if spacing.collapses:
        normalizers += [replace_regex(rf"\A +|{_SPACES_AT_END}", ""), _ONE_SPACE]
    if spacing.escapes:
        normalizers.append(replace_string(" ", SPACE_MARKER))
    if not spacing.adds_space:
        return _sections(normalizers, [], _FROM_MARKERS_AND_BYTES)
    if is_legacy:
        normalizers.append(replace_regex(rf"\A{SPACE_MARKER}", 2 * SPACE_MARKER))
    metaspace = _metaspace("always" if is_legacy else "first", cuts=False)
    return _sections(normalizers, [metaspace], [*_FROM_MARKERS_AND_BYTES, _DROP_FIRST_SPACE])


# Byte-level classes.


def _bytes(settings: ClassSettings, normalizers: list[Json], cuts: list[Json], like_gpt2: bool) -> Json:
    """Return the sections that run these, and then spell bytes. `like_gpt2` adds GPT-2's own cut."""
    spelling = byte_level(use_regex=like_gpt2, add_prefix_space=settings.flag("add_prefix_space"))
    return _sections(normalizers, [*cuts, spelling], [byte_level(use_regex=True)])


def gpt2(settings: ClassSettings, character_map: list[Json]) -> Json:
    return _bytes(settings, [], [], like_gpt2=True)


def gpt_neox(settings: ClassSettings, character_map: list[Json]) -> Json:
    return _bytes(settings, [_NFC], [], like_gpt2=True)


def cohere(settings: ClassSettings, character_map: list[Json]) -> Json:
    return _bytes(settings, [_NFC], [{"type": "Digits", "individual_digits": True}], like_gpt2=True)


def qwen2(settings: ClassSettings, character_map: list[Json]) -> Json:
    return _bytes(settings, [_NFC], [split(for_oniguruma("qwen2"))], like_gpt2=False)


def qwen3_5(settings: ClassSettings, character_map: list[Json]) -> Json:
    return _bytes(settings, [_NFC], [split(_QWEN3_5_PATTERN)], like_gpt2=False)


def clip(settings: ClassSettings, character_map: list[Json]) -> Json:
    return _sections(
        [_NFC, replace_regex(r"\s+", " "), _LOWER_CASE],
        [split(CLIP_PATTERN, "Removed", invert=True), byte_level(use_regex=True)],
        [
            byte_level(use_regex=True),
            replace_string("</w>", " "),
            {"type": "Strip", "content": " ", "start": 0, "stop": 1},
        ],
    )


# WordPiece classes.


def bert(settings: ClassSettings, character_map: list[Json]) -> Json:
    lowercases = settings.flag("do_lower_case", True)
    return bert_sections(
        lowercases,
        strips_accents=settings.values.get("strip_accents"),
        spaces_chinese=settings.flag("tokenize_chinese_chars", True),
    )


def bert_japanese(settings: ClassSettings, character_map: list[Json]) -> Json:
    """Unlike BERT's, it composes accents with their letters, and leaves a run of kanji together."""
    sections = bert_sections(settings.flag("do_lower_case"), spaces_chinese=False)
    if not settings.flag("do_lower_case"):
        sections["normalizer"] = sequence("normalizers", [sections["normalizer"], _NFC])
    return sections
