"""This file judges whether the end of a prompt is a trap.

Some text would cut the end of nearly every prompt anew, as its last word could go on (prompt_end.py finds
all such text). The end is a *trap* only if the text that usually comes next would do it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import regex

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.analysis.text.prompt_end import EXAMPLE_COUNT, ChangedEnd, recuts_of, sentence_on_end
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import Trace

_END_BYTES = 32  # Only this many of the last bytes are read, to tell what kind of end a text has.


def _is_any_text(following: bytes) -> bool:
    return True


def _starts_with_word(following: bytes) -> bool:
    return utf8.to_text(following)[:1].isalnum()


def _starts_with_space(following: bytes) -> bool:
    return following.startswith(b" ")


@dataclass(frozen=True)
class _Ending:
    """A kind of end, and the text that usually follows it."""

    pattern: str  # It matches the last characters.
    name: str  # It follows the word "ends".
    is_usual: Callable[[bytes], bool]
    exception: str = ""  # It says what else would cut the end anew, if the usual text does not.


_AFTER_WHITESPACE = "if it began with whitespace or a sign, and not with a word"
# The first that matches is the one. `utf8.to_text` makes a surrogate of each byte that is no character.
_ENDINGS = (
    _Ending(r"[\udc80-\udcff]", "inside a character", _is_any_text),
    _Ending(r" ", "in a space", _starts_with_word, _AFTER_WHITESPACE),
    _Ending(r"\s", "in whitespace", _starts_with_word, _AFTER_WHITESPACE),
    _Ending(r"(?i)\b(?:(?:https?|ftp|wss?):/{0,2}|www\.)", "inside an address", _is_any_text),
    _Ending(r"""[(\[{<“‘«]|(?:^|[\s(\[{=])["']""", "in an opening sign", _is_any_text),
    _Ending(r"\w[-_=/\\@]", "in a joining sign", _is_any_text),
    _Ending(r"\w", "inside a phrase", _starts_with_space, "if it made the last word longer"),
    _Ending(r"(?s).", "inside a phrase", _starts_with_space, "if it followed with no space between"),
)


@dataclass(frozen=True)
class PromptEnd:
    """What there is to say of the end of a prompt."""

    trap: str  # It follows the word "ends", as "in a space" does. It is "" if the end is no trap.
    examples: list[ChangedEnd]  # It is empty only if no text cuts the end anew.
    sentence: Sentence


def judge_end(tokenizer: Tokenizer, trace: Trace, step: int, specials: bool) -> Job[PromptEnd]:
    """Return the trap at the end of the trace's text, or else say why that end is safe."""
    trap = yield from trap_at_end(tokenizer, trace, step, specials)
    if trap:
        return trap
    examples = yield from recuts_of(tokenizer, trace, step, specials, most=1)
    if not examples:
        return PromptEnd("", [], sentence_on_end(tokenizer, []))
    sentence = Sentence.of(
        "As a prompt, this text ends safely. More text would change {end} only {exception}.",
        end=naming.split(tokenizer, list(examples[0].before)),
        exception=_ending_of(trace.text).exception,
    )
    return PromptEnd("", examples, sentence)


def trap_at_end(tokenizer: Tokenizer, trace: Trace, step: int, specials: bool) -> Job[PromptEnd | None]:
    """Return a warning if the text that usually follows would cut the last tokens anew, and else None."""
    if not trace.text:
        return None
    ending = _ending_of(trace.text)
    usual = yield from recuts_of(tokenizer, trace, step, specials, EXAMPLE_COUNT, only=ending.is_usual)
    if not usual:
        return None
    warning = f"Warning: the text ends {ending.name}, so a model may go on from it badly. "
    return PromptEnd(ending.name, usual, Sentence((warning, *sentence_on_end(tokenizer, usual).parts)))


def _ending_of(text: bytes) -> _Ending:
    """Return the kind of end that this text has. It must not be empty."""
    last_characters = utf8.to_text(text[-_END_BYTES:])
    return next(each for each in _ENDINGS if regex.search(rf"(?:{each.pattern})\Z", last_characters))
