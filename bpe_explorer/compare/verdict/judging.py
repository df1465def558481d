"""The job that gives the verdict on two tokenizers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from bpe_explorer.compare.verdict import probes
from bpe_explorer.compare.verdict.difference import MOST_SUSPECTS, StageDifference, StageName
from bpe_explorer.compare.verdict.stages import differences_between
from bpe_explorer.compare.verdict.witness import Witness, WitnessSearch
from bpe_explorer.core.base.job import Job, Progress, as_part
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.tokenizer import Tokenizer

_SEARCHING = "Searching for a text that differs"


class VerdictOutcome(StrEnum):
    SAME = "same"  # Every stage is built alike, so every text gets the same ids.
    DIFFERENT = "different"  # There is a witness.
    UNDECIDED = "undecided"  # They are built differently, but no text was found that shows it.


@dataclass(frozen=True)
class Verdict:
    """Whether two tokenizers give the same ids. `tried` counts the texts that were run through both.

    If the witness needs special tokens or the template, then all those texts got the same ids without them.
    """

    differences: tuple[StageDifference, ...]
    witness: Witness | None = None
    tried: int = 0
    supplied_to: tuple[str, ...] = ()  # "first" or "second", if we supplied its special token in the witness

    @property
    def outcome(self) -> VerdictOutcome:
        if self.witness:
            return VerdictOutcome.DIFFERENT
        return VerdictOutcome.UNDECIDED if self.differences else VerdictOutcome.SAME

    @property
    def is_open_to_texts(self) -> bool:
        """Whether more texts could change the outcome. None can if only the chat templates differ."""
        return self.witness is None and self.may_differ_on_plain_text

    @property
    def may_differ_on_plain_text(self) -> bool:
        """If not, it is proved that every text gets the same ids when no template is added."""
        return _reach_plain_text(self.differences)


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
        for done, texts in enumerate(rounds, start=1):
            progress = Progress(_SEARCHING, done / (len(rounds) + 1))
            witness = yield from search.among(texts, specials=False, progress=progress)
            if witness:
                return Verdict(differences, witness, search.tried)
        # Special tokens come last, so that the verdict can also say how ordinary text fared.
        texts = probes.around(_added_suspects(first, second, differences))
        progress = Progress(_SEARCHING, len(rounds) / (len(rounds) + 1))
        witness = yield from WitnessSearch(first, second).among(texts, specials=True, progress=progress)
        if witness:
            return Verdict(differences, witness, search.tried, _supplied_to(witness, first, second))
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
    if witness and witness.specials:  # These texts were not tried as ordinary text.
        return Verdict(verdict.differences, witness, verdict.tried)
    return Verdict(verdict.differences, witness, verdict.tried + search.tried)


def _supplied_to(witness: Witness, first: Tokenizer, second: Tokenizer) -> tuple[str, ...]:
    sides = []
    for which, tokenizer in (("first", first), ("second", second)):
        if any(special in witness.text for special in tokenizer.details.supplied_specials):
            sides.append(which)
    return tuple(sides)


def _reach_plain_text(differences: Sequence[StageDifference]) -> bool:
    """Return whether any of the differences could change a text's ids when no template is added."""
    return any(difference.stage is not StageName.TEMPLATE for difference in differences)


def _added_suspects(
    first: Tokenizer, second: Tokenizer, differences: Sequence[StageDifference]
) -> list[bytes]:
    """Return the added tokens to try, with those that differ first."""
    added: list[bytes] = []
    for difference in differences:
        if difference.stage is StageName.ADDED_TOKENS:
            added += difference.suspects
    # Added tokens change what the other stages do beside them, so they are suspects even if they are alike.
    added += [token.content.encode() for token in first.pipeline.added + second.pipeline.added]
    return added[:MOST_SUSPECTS]


def _rounds(
    first: Tokenizer, second: Tokenizer, differences: Sequence[StageDifference], files: Sequence[Packed]
) -> list[Iterable[str]]:
    """Return the texts for each round of the search, with the quickest and likeliest round first."""
    rounds: list[Iterable[str]] = []
    for difference in differences:
        if difference.stage is not StageName.ADDED_TOKENS:
            rounds.append(probes.around(difference.suspects))
    rounds.append(probes.tricky_texts())
    rounds.append(probes.around(_added_suspects(first, second, differences)))

    tokens = list(dict.fromkeys([*first.vocabulary.tokens, *second.vocabulary.tokens]))
    rounds.append(probes.token_texts(tokens))
    rounds.append(probes.token_mixtures(tokens))
    if any(each.stage in (StageName.NORMALISER, StageName.PATTERN) for each in differences):
        rounds.append(probes.every_character())
    rounds.append(probes.stretches_of(files))
    return rounds
