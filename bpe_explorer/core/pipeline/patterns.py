"""The named patterns, alternative by alternative, each with what it takes in plain words."""

import math
from functools import lru_cache

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.kernels.character_classes import CHINESE_AND_KANA

MAX_REPEATS = 1_000_000

_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_ENDING = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"

_KANA_GAP = r"[\u3040\u3097\u3098]"  # no characters have these codes
_CHINESE_OR_KANA_LETTER = r"[\u3041-\u3096\u3099\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u4e00-\u9fa5]"
_DEEPSEEK_LETTER = rf"(?:(?![{CHINESE_AND_KANA}])[\p{{L}}\p{{M}}])"

_CONTRACTION = "an ending such as 's or 'll stands alone"
_LETTERS = "a run of letters ends at the first character that is not a letter"
_THREE_DIGITS = "digits are taken three at a time, apart from all else"
_ONE_DIGIT = "each digit stands alone"
_SYMBOLS = "punctuation and symbols are kept apart from letters, digits and spaces"
_LINES = "whitespace is cut after its last line end"
_LAST_SPACES = "whitespace at the end of the text stays together"
_SPACES = "a run of whitespace leaves its last character to what follows"
_ONE_SPACE = "whitespace that cannot lead what follows stands alone"
_WHITESPACE = {r"\s*[\r\n]+": _LINES, r"\s+(?!\S)": _SPACES, r"\s+": _ONE_SPACE}


def _like_gpt4o(ending: str, digits: str, about_digits: str) -> dict[str, str]:
    return {
        f"{_LEAD}{_UPPER}*{_LOWER}+{ending}": "a word ends where its letters end or a capital follows",
        f"{_LEAD}{_UPPER}+{_LOWER}*{ending}": "a word in capitals ends where its letters end",
        digits: about_digits,
        r" ?[^\s\p{L}\p{N}]+[\r\n/]*": _SYMBOLS,
        **_WHITESPACE,
    }


def _like_llama3(digits: str, about_digits: str) -> dict[str, str]:
    return {
        _ENDING.removesuffix("?"): _CONTRACTION,
        rf"{_LEAD}\p{{L}}+": _LETTERS,
        digits: about_digits,
        r" ?[^\s\p{L}\p{N}]+[\r\n]*": _SYMBOLS,
        **_WHITESPACE,
    }


ALTERNATIVES: dict[str, dict[str, str]] = {
    "gpt4o": _like_gpt4o(_ENDING, r"\p{N}{1,3}", _THREE_DIGITS),
    "gpt4": {
        r"'(?i:[sdmt]|ll|ve|re)": _CONTRACTION,
        r"[^\r\n\p{L}\p{N}]?+\p{L}++": _LETTERS,
        r"\p{N}{1,3}+": _THREE_DIGITS,
        r" ?[^\s\p{L}\p{N}]++[\r\n]*+": _SYMBOLS,
        r"\s++$": _LAST_SPACES,
        r"\s*[\r\n]": _LINES,
        r"\s+(?!\S)": _SPACES,
        r"\s": _ONE_SPACE,
    },
    "gpt2": {
        r"'(?:[sdmt]|ll|ve|re)": _CONTRACTION,
        r" ?\p{L}++": _LETTERS,
        r" ?\p{N}++": "a run of digits is kept apart from all else",
        r" ?[^\s\p{L}\p{N}]++": _SYMBOLS,
        r"\s++$": _LAST_SPACES,
        r"\s+(?!\S)": _SPACES,
        r"\s": _ONE_SPACE,
    },
    "llama3": _like_llama3(r"\p{N}{1,3}", _THREE_DIGITS),
    "qwen2": _like_llama3(r"\p{N}", _ONE_DIGIT),
    "tekken": _like_gpt4o("", r"\p{N}", _ONE_DIGIT),
    # DeepSeek's three patterns as one. It cuts out numbers first, and then Chinese and kana.
    "deepseek": {
        r"\p{N}{1,3}": _THREE_DIGITS,
        f"{_KANA_GAP}?{_CHINESE_OR_KANA_LETTER}+": "Chinese characters and kana are kept apart from all else",
        r"[\u309b\u309c\u30a0\u30fb]+": "signs that go with kana are kept apart from all else",
        f"(?:{_KANA_GAP}(?!{_CHINESE_OR_KANA_LETTER}))+": "unused codes among the kana stay together",
        r"[!-/:-@\[-`{-~][A-Za-z]+": "ASCII punctuation leads the ASCII letters after it",
        rf"[^\r\n\p{{L}}\p{{P}}\p{{S}}]?{_DEEPSEEK_LETTER}+": _LETTERS,
        rf" ?(?:(?![{CHINESE_AND_KANA}])[\p{{P}}\p{{S}}])+[\r\n]*": _SYMBOLS,
        r"\s*[\r\n]+": _LINES,
        rf"\s+(?![^\s\p{{N}}{CHINESE_AND_KANA}])": _SPACES,
        r"\s+": _ONE_SPACE,
        rf"(?:[^\s\p{{L}}\p{{M}}\p{{N}}\p{{P}}\p{{S}}{CHINESE_AND_KANA}](?!{_DEEPSEEK_LETTER}))+": (
            "control and other unseen characters stay together"
        ),
    },
    "whitespace": {r"\S+": "a word ends at whitespace", r"\s+": "a run of whitespace stands alone"},
    # subword-nmt's idea of a word: tabs and no-break spaces are part of it.
    "spaces": {
        r"[^ \r\n]+": "a word ends at a space or a line end",
        r"[ \r\n]+": "spaces and line ends stand alone",
    },
    "sentencepiece": {
        r" ?[^\s\p{N}]+": "a word ends at whitespace or a digit",
        r"\p{N}": _ONE_DIGIT,
        r"\s": _ONE_SPACE,
    },
    "none": {r"[\s\S]+": "the text is not cut"},
}

GPT2_AS_FIRST_WRITTEN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_OTHER_SPELLINGS = {
    GPT2_AS_FIRST_WRITTEN: "gpt2",
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+": "gpt2",
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*"
    r"|\s*[\r\n]|\s+(?!\S)|\s+": "llama3",
}


def source_of(pattern: str) -> str:
    """The regular expression that a pattern's name stands for; any other pattern is one already."""
    return "|".join(ALTERNATIVES.get(pattern, [pattern]))


def name_of(pattern: str) -> str:
    """The name of a named pattern given in full, so that it gets its scanner."""
    return ({source_of(name): name for name in ALTERNATIVES} | _OTHER_SPELLINGS).get(pattern, pattern)


@lru_cache(maxsize=64)
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    source = source_of(pattern)
    if not source:
        raise UserError(
            f"The pattern is empty. Give a regular expression, or one of: {', '.join(ALTERNATIVES)}."
        )
    # `regex` unrolls counted repeats as it compiles, and no timeout covers that.
    if _unrolled_size(source) > MAX_REPEATS:
        raise UserError(f"The pattern's counted repeats multiply to more than {MAX_REPEATS:,}.")
    try:
        compiled = regex.compile(source)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise UserError(f"The pattern is not a valid regular expression: {error}.") from None
    if compiled.flags & regex.REVERSE:
        raise UserError("The pattern searches backwards, with (?r); text is cut from its start.")
    return compiled


# An escape, a character set, a counted repeat, the opening of a group, or any one character.
SYNTAX = regex.compile(
    r"\\[pPNx]\{[^}]*\}|\\x\w{2}|\\u\w{4}|\\U\w{8}|\\[pP]\w|\\."
    r"|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*+\]"
    r"|\{(?:\d+,?\d*|,\d+)\}[+?]?|[*+?][+?]?"
    r"|\(\?(?:<[=!]|[:=!>]|P?<\w+>|[\w-]+[:)])|.",
    regex.DOTALL,
)


def _unrolled_size(source: str) -> int:
    """Nested repeats multiply, and those side by side add up."""
    sizes = [[0]]  # of the items so far in each open group
    for part in SYNTAX.findall(source):
        if part[0] == "(" and part[-1] != ")":
            sizes.append([0])
        elif part == ")" and len(sizes) > 1:
            sizes[-2].append(sum(sizes.pop()))
        elif count := regex.match(r"\{(\d{1,30})", part):
            sizes[-1][-1] *= max(1, int(count[1]))
        elif not part.isspace():
            sizes[-1].append(1)
    # A comment can stand between a group and its repeat, so there the worst is assumed.
    counts = (
        regex.findall(r"(?<!\\[a-zA-Z])\{(\d{1,30})", source) if regex.search(r"\(\?(#|\w*x)", source) else []
    )
    return max(sum(map(sum, sizes)), math.prod(max(1, int(count)) for count in counts))


def alternatives_of(pattern: str) -> dict[str, str]:
    """A pattern's top-level alternatives, with their descriptions where it is a named one."""
    if pattern in ALTERNATIVES:
        return ALTERNATIVES[pattern]
    alternatives, depth = [""], 0
    for part in SYNTAX.findall(pattern):
        depth += (part[0] == "(") - (part[0] in "()" and part[-1] == ")")
        if part == "|" and depth == 0:
            alternatives.append("")
        else:
            alternatives[-1] += part
    return dict.fromkeys(alternatives, "")
