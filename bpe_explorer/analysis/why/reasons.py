"""The answers that an explainer gives: why a boundary is there, and remarks on whole tokens."""

from dataclasses import dataclass
from enum import StrEnum

from bpe_explorer.analysis.sentence import Sentence


class Reason(StrEnum):
    """Why two tokens are apart.

    The commands' JSON and the library give these values, so they never change.
    """

    PRE_TOKENIZER = "pre-tokenizer"  # the text was cut here before the model saw it
    SPECIAL = "special"  # one side is a special or added token
    UNKNOWN_CHARACTER = "unknown-character"  # one side is outside the alphabet
    LATER_STEP = "later-step"  # a merge joins them, but not by this step
    BANNED = "banned"  # the user banned the merge that would join them
    PREEMPTED = "preempted"  # an earlier merge took a token that the joining merge needed
    TOO_RARE = "too-rare"  # the corpus has the pair, but not often enough
    NEVER_SEEN = "never-seen"  # the corpus does not have the pair
    NO_RULE = "no-rule"  # nothing joins them, and no corpus says why
    LONGEST_MATCH = "longest-match"  # no longer token fits
    BEST_SCORE = "best-score"  # every split that is not cut here scores worse
    SINGLE_SYMBOL = "single-symbol"  # the model joins nothing


@dataclass(frozen=True)
class ExplainedBoundary:
    """Why the gap before symbol number `gap` is open. The reason holds at every step at which it is."""

    gap: int
    reason: Reason
    sentence: Sentence
    steps: tuple[int, ...] = ()  # the steps that the sentence names


@dataclass(frozen=True)
class Remark:
    """Something to say of whole tokens, which is true from `from_step` on."""

    title: str
    sentence: Sentence
    from_step: int = 0
