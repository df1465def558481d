"""How llama.cpp cuts text into pieces, for each pre-tokenizer that it knows.

A GGUF file holds only the pre-tokenizer's name, under `tokenizer.ggml.pre`. The patterns are in llama.cpp.
"""

from bpe_explorer.core.pipeline.old_unicode import members
from bpe_explorer.formats.hugging_face.components import replace_regex

_LEAD = r"[^\r\n\p{L}\p{N}]?"  # the space or punctuation mark that a word may start with
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_WHITESPACE = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_DIGIT = r"\p{N}"
_THREE_DIGITS = "[0-9][0-9][0-9]"
_EAST_ASIAN = r"(?:(?!\s)[\u0800-\u9fa5\uac00-\ud7ff])+"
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
_HAN = members("3400-4DBF 4E00-9FFF F900-FAFF 20000-2A6DF 2A700-2EBEF 2F800-2FA1F")
_HAN_AND_KANA = r"[\u4e00-\u9fa5\u3040-\u30ff]"
_OTHER_WORD = rf"(?:(?!{_HAN_AND_KANA})\p{{L}}\p{{M}}*)+"
_ASIAN_SCRIPTS = members("""
    E40-EFF 1000-109F 1100-11FF 1780-17FF 2F00-2FDF 3040-30FF 3400-4DBF 4E00-9FFF A9E0-A9FF AA60-AA7F
    AC00-D7AF F900-FAFF FF65-FF9F
""")
_SYMBOLS = r" ?[^\s\p{L}\p{N}]+"
_WORD = _LEAD + r"\p{L}+"
# DeepSeek's way with words: a mark belongs to its letter, and ASCII's punctuation may lead ASCII's letters.
_DEEPSEEK_WORD = r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"
LINES = r"[^\n]+|\n+"
_HALVED_WHITESPACE = "|".join(rf"\s{{{count}}}(?!\S)" for count in (512, 256, 128, 64, 32, 16, 8, 4))


def _first_digits(digit: str) -> str:
    """Return a pattern for the digits that are left over when a number is cut in threes from its end."""
    return f"(?<!{digit}){digit}{{1,2}}(?=(?:{digit}{{3}})*(?!{digit}))"


_THOUSANDS = _first_digits(_DIGIT) + r"|\p{N}{3}"  # cuts 1234567 as 1, 234, 567
# Where that is a cut of its own, llama.cpp leaves the first group with the text before it.
_AFTER_THOUSANDS = rf"[^\p{{N}}]*+(?:{_THOUSANDS})|[^\p{{N}}]+"
# SuperBPE cuts only before a group of three ASCII digits. These digits are in no such group.
_UNGROUPED_DIGITS = rf"(?:(?![0-9])\p{{N}}|{_first_digits('[0-9]')})"


def _like_llama3(
    word: str = _WORD,
    digits: str = _DIGIT,
    symbols: str = _SYMBOLS + r"[\r\n]*",
    whitespace: str = _WHITESPACE,
) -> str:
    """Return a pattern with the alternatives of Llama 3's, any of which may be replaced."""
    return f"{_CONTRACTION}|{word}|{digits}|{symbols}|{whitespace}"


def _by_case(ending: str, digits: str) -> str:
    """Return a pattern like GPT-4o's, which also cuts a word where a capital follows a small letter."""
    words = f"{_LEAD}{_UPPER}*{_LOWER}+{ending}|{_LEAD}{_UPPER}+{_LOWER}*{ending}"
    return rf"{words}|{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_WHITESPACE}"


def _whatever_the_case(digits: str) -> str:
    """Return GPT-4o's pattern as llama.cpp runs it if it names the cases: any letter has both."""
    word = rf"{_LEAD}[\p{{L}}\p{{M}}]+{_CONTRACTION}?"
    return rf"{word}|{digits}|{_SYMBOLS}[\r\n/]*|{_WHITESPACE}"


# A key is the names that cut alike, with spaces between them. A value is their patterns, each of which cuts
# the pieces of the one before. A pattern is a regular expression, or the name of one of ours, such as "gpt2".
_PATTERNS_OF_NAMES = {
    "gpt-2 phi-2 mpt olmo jais trillion granite-docling exaone4 gigachat mellum modern-bert roberta-bpe "
    "a.x-4.0 jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code": ["gpt2"],
    "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 lfm2 glm4 glm5 dbrx smaug-bpe chatglm-bpe "
    "jina-v5-nano": ["llama3"],
    "qwen2 deepseek-r1-qwen stablelm2 megrez hunyuan solar-open grok-2 kormo bailingmoe bailingmoe2 "
    "llada-moe f2llmv2 domyn-edge": ["qwen2"],
    "qwen35": [_like_llama3(word=_LEAD + r"[\p{L}\p{M}]+", symbols=r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*")],
    "seed-coder": [_like_llama3(symbols=_SYMBOLS)],
    "jais-2": [
        _like_llama3(digits=r"\p{N}{1,3}", whitespace=rf"\s*[\r\n]+|{_HALVED_WHITESPACE}|\s{{1,2}}(?!\S)|\s")
    ],
    "exaone-moe": [
        _like_llama3(
            word=_LEAD + r"\p{L}(?:\p{M}| ?\p{L})*",
            symbols=_SYMBOLS + r"[\r\n/]?",
        )
    ],
    "k2-horizon": [_like_llama3(word=_LEAD + r"[\p{L}\p{M}\u200c\u200d]+", digits=r"\p{N}{1,3}")],
    "minicpm5": [r"\p{N}{1,3}", _like_llama3(digits=r"\p{N}+")],
    "laguna": [LINES, "qwen2"],
    "ufakzeka": [rf"{_WORD}|{_DIGIT}|{_SYMBOLS}[\r\n]*|{_WHITESPACE}"],
    "kimi-k2": [
        rf"[{_HAN}]+|{_LEAD}(?:(?![{_HAN}])\p{{L}})+{_CONTRACTION}?"
        rf"|\p{{N}}{{1,3}}|{_SYMBOLS}[\r\n]*|{_WHITESPACE}"
    ],
    "raon": [
        rf" ?{_HAN_AND_KANA}+| ?{_OTHER_WORD}(?: {_OTHER_WORD})*"
        rf"|{_THOUSANDS}|{_SYMBOLS}[\r\n/]*|{_WHITESPACE}"
    ],
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": [_DIGIT, "gpt2"],
    "tekken pixtral nemotron-3.5-embed": [_by_case("", _DIGIT)],
    "tekken-num3": [_by_case("", _THOUSANDS)],
    "gpt-4o llama4 kanana2 minimax-m2 talkie inkling2 granite-embed-multi-97m": [
        _by_case(_CONTRACTION + "?", r"\p{N}{1,3}")
    ],
    "tiny_aya cohere2moe": [_AFTER_THOUSANDS, _whatever_the_case(r"\p{N}{1,3}")],
    "youtu": [
        r"[\uac00-\ud7a3\u3131-\u318e]+|[！…“”‘’—：；，\u3001-\u303f\ufe30-\ufe4f]+|[\u3105-\u312f]+"
        f"|{_HAN_AND_KANA}+",
        _whatever_the_case(_DIGIT),
    ],
    "falcon": [r"[\p{P}$+<=>^~|`]+", "gpt2", _THREE_DIGITS],
    "bloom poro-chat gpt3-finnish": [_UNTIL_A_STOP],
    "viking": [_UNTIL_A_STOP, _DIGIT],
    "deepseek-coder": [r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _EAST_ASIAN, _DIGIT],
    "deepseek-llm": [
        r"[\r\n]",
        rf"\s?[{_CASED_LETTERS}]+",
        r"\s?[!-/:-~！-／：-～‘-‟、。]+",
        r"\s+\Z",
        _EAST_ASIAN,
        r"\p{N}+",
    ],
    "deepseek-v3 hunyuan-dense joyai-llm hy_v4": ["deepseek"],
    "spark2_5": [
        r"\p{N}{1,3}",
        f"{_HAN_AND_KANA}+",
        _DEEPSEEK_WORD + r"| ?[\p{P}\p{S}]+|[\r\n]|\s+(?!\S)|\s+",
        _DIGIT,
    ],
    "afmoe": [
        _AFTER_THOUSANDS,
        f"[{_ASIAN_SCRIPTS}]+",
        _DEEPSEEK_WORD + r"| ?[\p{P}\p{S}]+[\r\n]*|" + _WHITESPACE,
    ],
    "chameleon": [
        "<sentinel:[0-9]+>",
        "IMGIMG[A-I]{1,4}Z",
        r"[\t\n]| {4}| {2}",
        _DIGIT,
        r"[\p{P}!-/:-@\[-`{-~]",
        "gpt2",
    ],
    "superbpe": [rf"{_UNGROUPED_DIGITS}+|[0-9]{{3}}{_UNGROUPED_DIGITS}*"],
    "zonos3": [r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)"],
    "default": [r"[\p{P}$+<=>^~|]+", "gpt2", r"\p{N}+", _THREE_DIGITS],
}

_LIKE_LLAMA3 = (
    "llama3",
    "llama-v3",
    "llama-bpe",
    "falcon3",
    "falcon-h1",
    "midm-2.0",
    "lfm2",
    "jina-v5-nano",
    "tekken",
    "tekken-num3",
    "pixtral",
    "nemotron-3.5-embed",
)
# With these pre-tokenizers, a text gets a first token unless the file says otherwise.
ADD_FIRST_TOKEN = (*_LIKE_LLAMA3, "chameleon")
# With these, it gets one whatever the file says.
ALWAYS_ADD_FIRST_TOKEN = ("gemma4", "granite-embed-multi-311m")
# With these, a piece that is itself a token is taken whole, without any merge.
LOOK_UP_PIECES = (*_LIKE_LLAMA3, "glm4", "glm5", "minicpm5", "youtu", "inkling2", "granite-embed-multi-97m")
# With these, tokens are made of characters and not of bytes, and a space is written as ▁.
OF_CHARACTERS = (*ALWAYS_ADD_FIRST_TOKEN, "sarvam-moe", "domyn-small")
# These rewrite the text before they cut it. Each has its normaliser, as a tokenizer.json would.
NORMALIZER_OF_NAME = {
    "raon": {"type": "NFC"},
    "nemotron-3.5-embed": replace_regex(r"(?<=[\[<])\u200c", ""),
}
# These do more to a text than any pattern could, so it is no use asking the user for one.
NOT_IMPLEMENTED = ("mmbert", "soprano", "whitespace")


def patterns_named(name: str) -> list[str] | None:
    """Return the patterns of the pre-tokenizer with this name, or None if it is not known."""
    for names, patterns in _PATTERNS_OF_NAMES.items():
        if name in names.split():
            return patterns
    return None
