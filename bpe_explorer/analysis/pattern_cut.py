"""Says which part of the pattern made a cut."""

from contextlib import suppress

import regex

from bpe_explorer.analysis.display import visible
from bpe_explorer.analysis.sentence import Code, Quote, Sentence
from bpe_explorer.core import utf8
from bpe_explorer.core.patterns import alternatives_of, compile_pattern
from bpe_explorer.core.pre_tokenizer import PreTokenizer
from bpe_explorer.core.trace import Trace

_CONTEXT_BYTES = 2000


def explain_cut(pre_tokenizer: PreTokenizer, trace: Trace, gap: int) -> Sentence:
    left, right = (
        (int(trace.starts[first]), int(trace.ends[stop - 1]))
        for first, stop in (trace.piece_around(gap - 1), trace.piece_around(gap))
    )
    pieces = Sentence.of(
        "The pre-tokenizer cut {left} from {right} before any merge",
        left=Quote(visible(trace.text[slice(*left)], 24)),
        right=Quote(visible(trace.text[slice(*right)], 24)),
    )
    if left[1] < right[0]:
        return Sentence.of("{pieces}: a word ends at whitespace.", pieces=pieces)
    sides = [("first", left), ("second", right)]
    # A lone space is cut off because of what follows it, so that piece's rule says more.
    if trace.text[slice(*left)] == b" ":
        sides.reverse()
    for side, span in sides:
        if matched := _alternative_for(pre_tokenizer.pattern, trace.text, *span):
            source, meaning = matched
            template = (
                "{pieces}: {meaning} ({source})." if meaning else "{pieces}: {source} matched the {side}."
            )
            return Sentence.of(template, pieces=pieces, meaning=meaning, source=Code(source), side=side)
    return Sentence.of(
        "{pieces}, by the pattern {source}.", pieces=pieces, source=Code(pre_tokenizer.pattern)
    )


def _alternative_for(pattern: str, text: bytes, start: int, end: int) -> tuple[str, str] | None:
    before = utf8.to_text(text[max(0, start - _CONTEXT_BYTES) : start])
    piece = utf8.to_text(text[start:end])
    context = before + piece + utf8.to_text(text[end : end + _CONTEXT_BYTES])
    flags = compile_pattern(pattern).flags
    for source, meaning in alternatives_of(pattern).items():
        # An alternative may not stand alone, as when it refers to a group in another.
        with suppress(regex.error, TimeoutError):
            match = regex.compile(source, flags).match(context, len(before), concurrent=True, timeout=0.1)
            if match and match.end() == len(before) + len(piece):
                return source, meaning
    return None
