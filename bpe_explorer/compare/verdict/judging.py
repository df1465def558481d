"""The job that gives the verdict on two tokenizers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from bpe_explorer.compare.verdict import probes
from bpe_explorer.compare.verdict.difference import MOST_SUSPECTS, StageDifference, StageName
from bpe_explorer.compare.verdict.stages import differences_between
from bpe_explorer.compare.verdict.witness import Witness, WitnessSearch
from bpe_explorer.core.base.job import Job, Progress, as_part
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.tokenizer import Tokenizer


class VerdictOutcome(StrEnum):
    SAME = "same"  # Every stage is built alike, so every text gets the same ids.
    DIFFERENT = "different"  # There is a witness.
    UNDECIDED = "undecided"  # They are built differently, but no text was found that shows it.


@dataclass(frozen=True)
class Verdict:
    """Whether two tokenizers give the same ids. `tried` counts the texts that were run through both."""

    differences: tuple[StageDifference, ...]
    witness: Witness | None = None
    tried: int = 0

    @property
    def outcome(self) -> VerdictOutcome:
        if self.witness:
            return VerdictOutcome.DIFFERENT
        return VerdictOutcome.UNDECIDED if self.differences else VerdictOutcome.SAME

    @property
    def is_open_to_texts(self) -> bool:
        """Whether more texts could change the outcome. None can if only the chat templates differ."""
        return self.witness is None and _reach_plain_text(self.differences)


class _Round(NamedTuple):
    """One part of the search for a witness."""

    texts: Iterable[str]
    specials: bool = False


def judge(first: Tokenizer, second: Tokenizer, files: Sequence[Packed] = ()) -> Job[Verdict]:
    """Compare the two stage by stage, and search for a witness if they part.

    `files` are the documents of the user's files, which are searched too.
    """
    found = yield from as_part(Progress("Comparing the stages", 0), differences_between(first, second))
    differences = tuple(found)
    if not differences:
        return Verdict(differences)

    search = WitnessSearch(first, second)
    if _reach_plain_text(differences):
        rounds = _rounds(first, second, differences, files)
        for done, (texts, specials) in enumerate(rounds, start=1):
            progress = Progress("Searching for a text that differs", done / (len(rounds) + 1))
            witness = yield from search.among(texts, specials, progress)
            if witness:
                return Verdict(differences, witness, search.tried)
    # What is left to try is the tokens that each puts around a text, which any short text shows.
    witness = search.run("a", template=True) or search.run("1", template=True)
    return Verdict(differences, witness, search.tried)


def search_further(
    verdict: Verdict, first: Tokenizer, second: Tokenizer, files: Sequence[Packed], specials: bool = False
) -> Job[Verdict]:
    """Search more documents for the witness that an undecided verdict lacks."""
    search = WitnessSearch(first, second)
    progress = Progress("Searching your text", 0)
    witness = yield from search.among(probes.stretches_of(files), specials, progress)
    return Verdict(verdict.differences, witness, verdict.tried + search.tried)


def _reach_plain_text(differences: Sequence[StageDifference]) -> bool:
    """Return whether any of the differences could change a text's ids when no template is added."""
    return any(difference.stage is not StageName.TEMPLATE for difference in differences)


def _rounds(
    first: Tokenizer, second: Tokenizer, differences: Sequence[StageDifference], files: Sequence[Packed]
) -> list[_Round]:
    """Return the rounds of the search, with the quickest and likeliest first."""
    rounds = []
    added: list[bytes] = []
    for difference in differences:
        if difference.stage is StageName.ADDED_TOKENS:
            added += difference.suspects
        else:
            rounds.append(_Round(probes.around(difference.suspects)))
    rounds.append(_Round(probes.tricky_texts()))

    # Added tokens change what the other stages do beside them, so they are suspects even if they are alike.
    added += [token.content.encode() for token in first.pipeline.added + second.pipeline.added]
    rounds.append(_Round(probes.around(added[:MOST_SUSPECTS]), specials=True))
    rounds.append(_Round(probes.around(added[:MOST_SUSPECTS])))

    tokens = list(dict.fromkeys([*first.vocabulary.tokens, *second.vocabulary.tokens]))
    rounds.append(_Round(probes.token_texts(tokens)))
    rounds.append(_Round(probes.token_mixtures(tokens)))
    if any(each.stage in (StageName.NORMALISER, StageName.PATTERN) for each in differences):
        rounds.append(_Round(probes.every_character()))
    rounds.append(_Round(probes.stretches_of(files)))
    return rounds
