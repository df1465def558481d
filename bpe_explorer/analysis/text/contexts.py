"""This file encodes one word in other surroundings and spellings, for the window's Contexts panel.

For each of them, it finds the first merge that fires more or less often than in the user's own word.
"""

import unicodedata
from collections import Counter
from dataclasses import dataclass

import regex

from bpe_explorer.analysis.text.spellings import spellings_of
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import LOOKUP, NEVER, Trace

# A word, with the one space before it if it has any. Other whitespace and punctuation after it are left out.
_WORD = regex.compile(r"(?s)\s*?(?P<space> ?)(?P<word>\S.*?)[\p{P}\s]*")


@dataclass(frozen=True, eq=False)
class Context:
    """One variant of the word."""

    title: str
    trace: Trace
    parts_at: int | None  # the first step whose merge fires more or less often than in the word as it stands
    fires_here: bool  # whether that merge fires more often here

    @property
    def whole_from(self) -> int | None:
        """The step from which it is one token, or None if it never is."""
        if len(self.trace.symbols) == 0:
            return None
        last_join = int(self.trace.closes[1:].max(initial=0))
        return last_join if last_join < NEVER else None


def contexts_of(tokenizer: Tokenizer, text: bytes, step: int | None = None) -> Job[list[Context]]:
    """Return the word in `text` as it stands, and then each variant whose text is new."""
    match = _WORD.fullmatch(utf8.to_text(text))
    if not match:
        return []
    adds_space = yield from _puts_space_before_text(tokenizer)
    contexts: list[Context] = []
    for title, variant in _variants(match["space"], match["word"], adds_space).items():
        data = utf8.to_bytes(variant)
        if any(data == context.trace.text for context in contexts):
            continue
        trace = yield from tokenizer.trace(data, step=step)
        as_it_stands = contexts[0].trace if contexts else trace
        contexts.append(_compared(title, trace, as_it_stands))
    return contexts


def contexts_and_spellings(
    tokenizer: Tokenizer, text: bytes, step: int | None
) -> Job[tuple[list[Context], list[int]]]:
    """Return the contexts of the word in `text`, and the ids of its spellings that are one token."""
    match = _WORD.fullmatch(utf8.to_text(text))
    if not match:
        return [], []
    contexts = yield from contexts_of(tokenizer, text, step)
    spellings = yield from spellings_of(tokenizer, utf8.to_bytes(match["word"]))
    return contexts, spellings


def _puts_space_before_text(tokenizer: Tokenizer) -> Job[bool]:
    trace = yield from tokenizer.trace(b"a")
    return len(trace.symbols) > 0 and tokenizer.token(trace.symbols[0]).data.startswith(b" ")


def _variants(space: str, word: str, adds_space: bool) -> dict[str, str]:
    """Return the texts to encode, by their titles. `space` is the one before the word, or is empty."""
    if adds_space:
        # The tokenizer supplies the space itself, so only something in front can keep it from the word.
        space = ""
        other_start = {"After a bracket": f"({word}"}
    elif space:
        other_start = {"No space before": word}
    else:
        other_start = {"After a space": f" {word}"}
    return {
        "As in your text": space + word,
        **other_start,
        "Lower case": space + word.lower(),
        "Capitalised": space + word[:1].title() + word[1:].lower(),
        "In capitals": space + word.upper(),
        "Before a full stop": f"{space}{word}.",
        "In quotes": f'{space}"{word}"',
        "Composed (NFC)": space + unicodedata.normalize("NFC", word),
        "Decomposed (NFD)": space + unicodedata.normalize("NFD", word),
    }


def _compared(title: str, trace: Trace, as_it_stands: Trace) -> Context:
    here = _firings_by_step(trace)
    there = _firings_by_step(as_it_stands)
    for step in sorted(here.keys() | there.keys()):
        if here[step] != there[step]:
            return Context(title, trace, parts_at=step, fires_here=here[step] > there[step])
    return Context(title, trace, parts_at=None, fires_here=False)


def _firings_by_step(trace: Trace) -> Counter[int]:
    steps = trace.fired[trace.turns[trace.turns < NEVER]]
    return Counter(steps[steps != LOOKUP].tolist())
