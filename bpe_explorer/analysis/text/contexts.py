"""The same word in other surroundings and spellings, and the first merge at which each parts from it."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import LOOKUP, NEVER, Trace

_WORD = regex.compile(r"(?s)\s*?(?P<space> ?)(?P<word>\S.*?)[\p{P}\s]*")


@dataclass(frozen=True, eq=False)
class Context:
    title: str
    trace: Trace
    parts_at: int | None  # the first step whose merge fires in only one of the two, or more often
    fires_here: bool  # whether that one is this

    @property
    def whole_from(self) -> int | None:
        """The step from which it is one token."""
        last = int(self.trace.closes[1:].max(initial=0))
        return last if last < NEVER and len(self.trace.symbols) else None


def contexts_of(tokenizer: Tokenizer, text: bytes, at: int | None = None) -> Job[list[Context]]:
    """The first is the word as it stands, less any punctuation after it. The others are set beside it."""
    if not (found := _WORD.fullmatch(utf8.to_text(text))):
        return []
    # Where a space is put before every text, the start of a text is what a space is elsewhere.
    probe = yield from tokenizer.trace(b"a")
    adds_space = any(tokenizer.token(first).data.startswith(b" ") for first in probe.symbols[:1])
    space, word = found["space"] * (not adds_space), found["word"]
    other = {"No space before": word} if space else {"After a space": f" {word}"}
    variants = {
        "As in your text": space + word,
        **({"After a bracket": f"({word}"} if adds_space else other),
        "Lower case": space + word.lower(),
        "Capitalised": space + word[:1].title() + word[1:].lower(),
        "In capitals": space + word.upper(),
        "Before a full stop": f"{space}{word}.",
        "In quotes": f'{space}"{word}"',
        "Composed (NFC)": space + unicodedata.normalize("NFC", word),
        "Decomposed (NFD)": space + unicodedata.normalize("NFD", word),
    }
    contexts: list[Context] = []
    for title, variant in variants.items():
        data = utf8.to_bytes(variant)
        if all(data != each.trace.text for each in contexts):
            trace = yield from tokenizer.trace(data, step=at)
            here, there = _fired(trace), _fired(contexts[0].trace if contexts else trace)
            step = min((here - there) + (there - here), default=None)
            contexts.append(Context(title, trace, step, step is not None and here[step] > there[step]))
    return contexts


def _fired(trace: Trace) -> Counter[int]:
    steps = trace.fired[trace.turns[trace.turns < NEVER]]
    return Counter(steps[steps != LOOKUP].tolist())
