"""Learns more merges for any BPE tokenizer, from the tokens in which it leaves a new corpus."""

from dataclasses import replace

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.packed import Flags, sums_between
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.editing.merge_editor import model_with_merges
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.settings import MAX_SUPERBPE_WORDS, Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.tokens.vocabulary import check_vocabulary_size
from bpe_explorer.core.training.constraints import Constraints
from bpe_explorer.core.training.loop_setup import SpelledPieces, every_pair_forbidden, start_loop, why_stopped
from bpe_explorer.core.training.record import MergeRecord
from bpe_explorer.core.training.result import StopReason
from bpe_explorer.core.training.steering import Steering

_MERGES_BETWEEN_PAUSES = 500
_SPARE_STEPS = 1000
_ENOUGH_MERGES_TO_TELL = 1000


def more_wanted(tokenizer: Tokenizer, settings: Settings) -> int:
    """Return how many merges the settings ask to add to this tokenizer, or else how many tokens."""
    wanted = settings.vocabulary_size - tokenizer.size if settings.merges is None else settings.merges
    if wanted < 1 and settings.merges is not None:
        raise UserError("An extension needs at least 1 merge.")
    if wanted < 1:
        raise UserError(f"The tokenizer has {tokenizer.size:,} tokens already. Ask for a larger vocabulary.")
    check_vocabulary_size(len(tokenizer.vocabulary) + wanted)
    return wanted


def falls_short(old: Tokenizer, new: Tokenizer, settings: Settings) -> bool:
    """Return whether an extension stopped before it had added what the settings ask for."""
    added = new.size - old.size if settings.merges is None else new.last_step - old.last_step
    return added < more_wanted(old, settings)


def learn_more(tokenizer: Tokenizer, pieces: PieceCounts, settings: Settings) -> Job[tuple[Rule, ...]]:
    """Return the merges to add, each as the text of its two tokens, since the new tokens have no ids yet.

    Of the settings, only the goal, the tie rule, the minimum count and the limits matter.
    """
    wanted = more_wanted(tokenizer, settings)
    run = yield from run_whole(model_with_merges(tokenizer), pieces.pieces)
    spelled = SpelledPieces.at_step(run.replay, run.bounds, tokenizer.last_step)
    record = MergeRecord(2 * wanted + _SPARE_STEPS)  # with room for merges that add nothing
    limits = settings.limits
    if tokenizer.recipe and tokenizer.recipe.pre_tokenizer.word_pattern:  # SuperBPE keeps its own limit
        limits = replace(limits, max_words=MAX_SUPERBPE_WORDS)
    loop = yield from start_loop(
        tokenizer, pieces, spelled, settings, record.most_steps, joinable=_joinable(tokenizer), limits=limits
    )
    steering = Steering(Constraints(banned=tokenizer.banned), loop, tokenizer, record)

    additions = _Additions(tokenizer)
    added = 0
    while added < wanted:
        first_step = record.last_step + 1
        batch = min(_MERGES_BETWEEN_PAUSES, wanted - added)
        if not steering.run(min(record.last_step + batch, record.most_steps)):
            break
        for step in range(first_step, record.last_step + 1):
            additions.add(*record.pair_at(step))
        added = len(additions.tokens) if settings.merges is None else len(additions.rules)
        yield Progress("Merging", added / wanted)

    if record.last_step == 0 and why_stopped(loop, settings) is StopReason.FORBIDDEN:
        raise every_pair_forbidden(settings.limits)
    return tuple(additions.rules)


class _Additions:
    """Follows the loop's merges, and collects the rules and the tokens that the tokenizer lacks."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._made: list[bytes] = []  # the form that each of the loop's merges made
        self.rules: dict[Rule, None] = {}  # a set that keeps its order
        self.tokens: set[bytes] = set()  # by their forms

    def add(self, left: int, right: int) -> None:
        """Note the loop's next merge, which joins these two ids."""
        rule = Rule(self._form_of(left), self._form_of(right))
        self._made.append(rule.result)
        # A new merge can make a token that no merge reached before, and which has merges already.
        if not self._tokenizer.step_of(rule):
            self.rules[rule] = None
        # A merge may also be a second way to make an old token, and then the vocabulary does not grow.
        if self._tokenizer.forms.id_of(rule.result) is None:
            self.tokens.add(rule.result)

    def _form_of(self, token: int) -> bytes:
        first_new_id = len(self._tokenizer.vocabulary)
        if token < first_new_id:
            return self._tokenizer.form_of(token)
        return self._made[token - first_new_id]


def _joinable(tokenizer: Tokenizer) -> Flags:
    """Return the ids that new merges may join. If the tokenizer keeps digits apart, they stay apart.

    SentencePiece can train with each digit apart, and then only the vocabulary shows that it did.
    """
    if tokenizer.recipe or tokenizer.last_step < _ENOUGH_MERGES_TO_TELL:
        return tokenizer.joinable
    tokens = tokenizer.vocabulary.tokens
    is_digit = (tokens.data >= ord("0")) & (tokens.data <= ord("9"))
    has_digit = sums_between(is_digit, tokens.bounds) > 0
    if has_digit[tokenizer.model.merges.results].any():
        return tokenizer.joinable
    return tokenizer.joinable & ~has_digit
