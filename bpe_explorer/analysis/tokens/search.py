"""Finding merges, tokens and words."""

import numpy as np
import regex

from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import from_visible, label
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD, INSIDE_WORD


def find_merges(tokenizer: Tokenizer, query: str) -> Ints:
    """Steps, the best matches first. `#12` is a step and `id 300` an id; a bare number is both, and text."""
    kind, number = _numbered(query)
    merged, steps = tokenizer.model.merges.results, []
    if number is not None:
        makers = tokenizer.model.merges.steps_making(number)
        steps = makers * (kind in ("id", "")) + [number] * (kind != "id")
        steps = [step for step in dict.fromkeys(steps) if 1 <= step <= tokenizer.last_step]
        if kind:
            return np.array(steps, np.int64)
    if query.strip().lower() in ("super", "supermerge", "supermerges"):  # as the table marks them
        steps = (np.flatnonzero(tokenizer.model.merges.crosses) + 1).tolist()
    left, plus, right = query.partition(" + ")  # a pair, as the table prints it
    found, exact = _containing(tokenizer, left + right if plus and left and right else query)
    return _best_first(steps, np.append(False, exact[merged]), np.append(False, found[merged]))


def tokens_with(tokenizer: Tokenizer, query: str) -> Ints:
    """Ids, the best matches first. A bare number is an id, and text."""
    kind, number = _numbered(query)
    found, exact = _containing(tokenizer, query)
    if number is None:
        return _best_first([], exact & bool(query), found)
    if kind in ("#", "step"):
        named = [tokenizer.id_made_at(number)] if 1 <= number <= tokenizer.last_step else []
    else:
        named = [number] * (number < len(found))
    return _best_first(named, exact, found)


def _numbered(query: str) -> tuple[str, int | None]:
    found = regex.fullmatch(r"\s*(#|step|id)?[\s:]*([0-9][0-9,]{0,11})\s*", query, regex.IGNORECASE)
    return ((found[1] or "").lower(), min(2**31 - 1, int(found[2].replace(",", "")))) if found else ("", None)


def _containing(tokenizer: Tokenizer, query: str) -> tuple[Flags, Flags]:
    """By id: the tokens that hold this text, and those that are no more than it."""
    vocabulary = tokenizer.vocabulary
    wants_marker = query.endswith(END_OF_WORD) and tokenizer.marks_word_ends
    wants_inner = query.startswith(INSIDE_WORD) and tokenizer.marks_word_starts
    needle = from_visible(
        query.removesuffix(END_OF_WORD * wants_marker).removeprefix(INSIDE_WORD * wants_inner)
    )
    found = vocabulary.tokens.containing(needle) & (vocabulary.ends_word | (not wants_marker))
    found &= vocabulary.continues_word | (not wants_inner)
    return found, found & (vocabulary.tokens.lengths == len(needle))


def _best_first(named: list[int], exact: Flags, found: Flags) -> Ints:
    others = found.copy()
    others[named] = False
    return np.concatenate(
        [np.array(named, np.int64), *map(np.flatnonzero, (others & exact, others & ~exact))]
    )


def why_none(tokenizer: Tokenizer, query: str) -> str:
    """For a search that found no merge, but may name a token all the same."""
    numbered = regex.fullmatch(r"\s*(?:id)?[\s:]*([0-9]{1,9})\s*", query, regex.IGNORECASE)
    added = (token.id for token in tokenizer.pipeline.added if token.content == query.strip())
    token = int(numbered[1]) if numbered else next(added, -1)
    if 0 <= token < len(tokenizer.vocabulary) and tokenizer.vocabulary.kinds[token]:
        return f"Id {token} is “{label(tokenizer.token(token))}”, which no merge makes."
    return why_no_steps(tokenizer) or (
        "No merge matches that. The alphabet's tokens are there from step 0, and have none."
    )


def find_words(counted: PieceCounts, query: str) -> Ints:
    """The pieces that contain the query, the most frequent first."""
    matches = np.flatnonzero(counted.pieces.containing(from_visible(query)))
    return matches[np.argsort(-counted.counts[matches], kind="stable")]
