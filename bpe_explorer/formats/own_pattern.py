r"""What an export must see to if the pattern is not a named one. The named ones are tested in the libraries.

Such a pattern may skip text, or match empty text, and each library has its own way with those:

    |              | skipped text | an empty match                                  |
    | here         | is a piece   | is followed by a longer match at the same place |
    | Hugging Face | is a piece   | makes the search move on                        |
    | tiktoken     | is dropped   | is a crash, or loses the next character         |
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.earlier_step import at_step
from bpe_explorer.core.pipeline.finders import Pattern
from bpe_explorer.core.pipeline.patterns import ALTERNATIVES, compile_pattern, name_of
from bpe_explorer.core.pipeline.splitters import Splitter
from bpe_explorer.core.pipeline.streaming import match_edges
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import visible
from bpe_explorer.formats.export_check import check_same_ids
from bpe_explorer.formats.pattern_probes import probes_for

OTHER_ENGINE = (
    "runs this pattern in another regex engine, which we cannot check. "
    "Try it there on your own text, as nested repeats can make that engine give up"
)
_ADVICE_ON_EMPTY = "Make each alternative take at least one character, as with + in place of *"
# These would mean something else in a second copy of a pattern.
_NOT_COPYABLE = regex.compile(
    r"\\[1-9gkKG]|\(\?(?:P[=>]|[(&R\d])"  # a reference to a group or to the match
    r"|\(\?[a-z]*x"  # the flag that allows a comment, which runs to the end of its line
)


# tiktoken.


def pattern_for_tiktoken(pattern: str) -> Job[str]:
    """Return a pattern by which tiktoken cuts as we do by this one, which is that very one if it will do."""
    if _is_named(pattern):
        return pattern
    empty_in = yield from _first_probe(pattern, _has_empty_match)
    if empty_in is not None:
        raise UserError(
            f"the pattern makes an empty match in {_quoted(empty_in)}, "
            f"where tiktoken crashes or loses text. {_ADVICE_ON_EMPTY}"
        )
    skipped_in = yield from _first_probe(pattern, _skips_text)
    if skipped_in is None:
        return pattern
    if _NOT_COPYABLE.search(pattern):
        raise UserError(
            f"tiktoken drops what the pattern does not match, as in {_quoted(skipped_in)}. "
            r"End the pattern with an alternative for all other text, such as |[\s\S]"
        )
    return _covering(pattern)


def remarks_for_tiktoken(tokenizer: Tokenizer, _step: int) -> Job[list[str]]:
    pattern = tokenizer.pipeline.only_pattern
    if pattern is None or _is_named(pattern):
        return []
    remarks = [f"tiktoken {OTHER_ENGINE}."]
    skipped_in = yield from _first_probe(pattern, _skips_text)
    if skipped_in is not None:
        remarks.append(
            f"tiktoken drops what a pattern does not match, as in {_quoted(skipped_in)}, "
            "so the exported pattern has one more alternative, which keeps it."
        )
    return remarks


def without_covering(source: str) -> str:
    """Return the pattern that `_covering` made this one from. Any other is returned as it is."""
    length = (len(source) - len(_covering(""))) // 2
    pattern = source.removeprefix("(?:")[:length]
    return pattern if _covering(pattern) == source else source


def _covering(pattern: str) -> str:
    """Return a pattern that has the matches of this one, and also each stretch of text between them."""
    return rf"(?:{pattern})|(?:(?!{pattern})[\s\S])+"


# Hugging Face.


def remarks_for_hugging_face(tokenizer: Tokenizer, step: int) -> Job[list[str]]:
    """Return the remarks on the pattern, or raise a UserError if its empty matches would change ids."""
    pattern = _pattern_new_to_hugging_face(tokenizer)
    if pattern is None:
        return []
    remarks = [f"Hugging Face {OTHER_ENGINE}."]
    text = yield from _first_probe(pattern, _is_cut_otherwise_by_moving_on)
    if text is None:
        return remarks

    cause = f"Hugging Face cuts {_quoted(text)} differently, because the pattern can match empty text"
    stages = (Splitter(Pattern(pattern, moves_on=True)), *tokenizer.pipeline.pre_tokenizers[1:])
    pipeline = replace(tokenizer.pipeline, pre_tokenizers=stages)
    as_exported = replace(at_step(tokenizer, step), pipeline=pipeline)
    try:
        yield from check_same_ids(tokenizer, step, as_exported)
    except UserError:
        raise UserError(f"{cause}, and it would give other ids. {_ADVICE_ON_EMPTY}") from None
    return [*remarks, f"{cause}. That changed no ids in the texts that were tried."]


def _pattern_new_to_hugging_face(tokenizer: Tokenizer) -> str | None:
    """Return the pattern that cuts first, unless it is named or is part of a pipeline that was opened."""
    stages = tokenizer.pipeline.pre_tokenizers
    if not stages or (len(stages) > 1 and not tokenizer.recipe):
        return None
    finder = stages[0].finder if isinstance(stages[0], Splitter) else None
    if not isinstance(finder, Pattern) or finder.moves_on or finder.meaning or _is_named(finder.pattern):
        return None
    return finder.pattern


# For both.


def _is_named(pattern: str) -> bool:
    return name_of(pattern) in ALTERNATIVES


def _quoted(text: str) -> str:
    return f"the text “{visible(text.encode())}”" if text else "an empty text"


def _first_probe(pattern: str, shows_fault: Callable[[str, str], bool]) -> Job[str | None]:
    """Return a short text for which `shows_fault(pattern, text)` is true, or None if none is found."""
    for text in (yield from probes_for(pattern)):
        if shows_fault(pattern, text):
            return text
        yield None
    return None


def _has_empty_match(pattern: str, text: str) -> bool:
    edges = _edges(pattern, text)
    empty_at = [start for start, end in zip(edges[0::2], edges[1::2], strict=True) if start == end]
    # tiktoken passes over one that only follows the last match of a text.
    return any(start < len(text) or not text for start in empty_at)


def _skips_text(pattern: str, text: str) -> bool:
    edges = _edges(pattern, text)
    return sum(edges[1::2]) - sum(edges[0::2]) < len(text)


def _is_cut_otherwise_by_moving_on(pattern: str, text: str) -> bool:
    # An atomic group keeps to its first match, even if that is empty.
    cuts_here = {0, len(text), *_edges(pattern, text)}
    cuts_there = {0, len(text), *_edges(f"(?>{pattern})", text)}
    return cuts_here != cuts_there


def _edges(pattern: str, text: str) -> list[int]:
    """Return the start and the end of each match in turn."""
    return list(chain.from_iterable(match_edges(compile_pattern(pattern), text)))
