"""How llama.cpp cuts text into pieces, for each pre-tokenizer that it knows.

A GGUF file holds only the pre-tokenizer's name, under `tokenizer.ggml.pre`. The patterns are in llama.cpp.
"""

from bpe_explorer.core.pipeline.old_unicode import members

_LEAD = r"[^\r\n\p{L}\p{N}]?"  # the space or punctuation mark that a word may start with
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_WHITESPACE = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_DIGIT = r"\p{N}"
_THREE_DIGITS = "[0-9][0-9][0-9]"
_EAST_ASIAN = r"[\u0800-\u9fa5\uac00-\ud7ff]+"
_UNTIL_A_STOP = r" ?[^(\s|.,!?…。，、।۔،)]+"
# llama.cpp tells only ASCII's capitals from its small letters.
_UPPER = r"(?:(?![a-z])[\p{L}\p{M}])"
_LOWER = r"(?:(?![A-Z])[\p{L}\p{M}])"
# Ranges of code points, in hexadecimal.
_CASED_LETTERS = members("""
    41-5A 61-7A B5 C0-D6 D8-F6 F8-1BA 1BC-1BF 1C4-293 295-2AF 370-373 376 377 37B-37D 37F 386 388-38A
    38C 38E-3A1 3A3-3F5 3F7-481 48A-52F 531-556 10A0-10C5 13A0-13F5 13F8-13FD 1C90-1CBA 1CBD-1CBF
    1D00-1D2B 1D6B-1D77 1D79-1D9A 1E00-1F15 1F18-1F1D 1F20-1F45 1F48-1F4D 1F50-1F57 1F59 1F5B 1F5D
    1F5F-1F7D 1F80-1FB4 1FB6-1FBC 1FBE 1FC2-1FC4 1FC6-1FCC 1FD0-1FD3 1FD6-1FDB 1FE0-1FEC 1FF2-1FF4
    1FF6-1FFC 2102 2107 210A-2113 2115 2119-211D 2124 2126 2128 212A-212D 212F-2134 2139 213C-213F
    2145-2149 214E 2183 2184 2C00-2C7B 2C7E-2CE4 2CEB-2CEE 2CF2 2CF3 A640-A66D A680-A69B A722-A76F
    A771-A787 A78B-A78E AB70-ABBF FB00-FB06 FB13-FB17 FF21-FF3A FF41-FF5A 10400-1044F 104B0-104D3
    104D8-104FB 10C80-10CB2 10CC0-10CF2 118A0-118DF 1E900-1E943
""")


def _by_case(ending: str, digits: str) -> str:
    """Return a pattern like GPT-4o's, which also cuts a word where a capital follows a small letter."""
    words = f"{_LEAD}{_UPPER}*{_LOWER}+{ending}|{_LEAD}{_UPPER}+{_LOWER}*{ending}"
    return rf"{words}|{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_WHITESPACE}"


# A key is the names that cut alike, with spaces between them. A value is their patterns, each of which cuts
# the pieces of the one before. A pattern is a regular expression, or the name of one of ours, such as "gpt2".
_PATTERNS_OF_NAMES = {
    "gpt-2 phi-2 mpt olmo jais trillion granite-docling exaone4 gigachat mellum modern-bert roberta-bpe "
    "a.x-4.0 jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code": ["gpt2"],
    "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 lfm2 glm4 glm5 dbrx smaug-bpe chatglm-bpe": [
        "llama3"
    ],
    "qwen2 deepseek-r1-qwen stablelm2 megrez hunyuan solar-open grok-2 kormo bailingmoe bailingmoe2": [
        "qwen2"
    ],
    "qwen35": [
        rf"{_CONTRACTION}|{_LEAD}[\p{{L}}\p{{M}}]+|\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{_WHITESPACE}"
    ],
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": [_DIGIT, "gpt2"],
    "tekken pixtral": [_by_case("", _DIGIT)],
    "gpt-4o llama4 kanana2 minimax-m2": [_by_case(_CONTRACTION + "?", r"\p{N}{1,3}")],
    "falcon": [r"[\p{P}$+<=>^~|`]+", "gpt2", _THREE_DIGITS],
    "bloom poro-chat gpt3-finnish": [_UNTIL_A_STOP],
    "viking": [_UNTIL_A_STOP, _DIGIT],
    "deepseek-coder": [r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _EAST_ASIAN, _DIGIT],
    "deepseek-llm": [
        r"[\r\n]",
        rf"\s?[{_CASED_LETTERS}]+",
        r"\s?[!-/:-~！-／：-～‘-‟\u3000-。]+",
        r"\s+\Z",
        _EAST_ASIAN,
        r"\p{N}+",
    ],
    "deepseek-v3 hunyuan-dense joyai-llm": ["deepseek"],
    "default": [r"[\p{P}$+<=>^~|]+", "gpt2", r"\p{N}+", _THREE_DIGITS],
}

# With these pre-tokenizers, a text gets a first token unless the file says otherwise.
ADD_FIRST_TOKEN = (
    "llama3",
    "llama-v3",
    "llama-bpe",
    "falcon3",
    "falcon-h1",
    "midm-2.0",
    "lfm2",
    "tekken",
    "pixtral",
)
# With these, a piece that is itself a token is taken whole, without any merge.
LOOK_UP_PIECES = (*ADD_FIRST_TOKEN, "glm4", "glm5")


def patterns_named(name: str) -> list[str] | None:
    """Return the patterns of the pre-tokenizer with this name, or None if it is not known."""
    for names, patterns in _PATTERNS_OF_NAMES.items():
        if name in names.split():
            return patterns
    return None
