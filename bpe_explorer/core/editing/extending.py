"""Learns more merges for any tokenizer, from the tokens in which it leaves a corpus."""

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.packed import Flags, bounds_of
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.editing.merge_editor import model_with_merges
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.settings import Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.forms import Rule
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE
from bpe_explorer.core.training.constraints import Constraints, Steering
from bpe_explorer.core.training.loop_setup import Stretches, start_loop

_BATCH = 500
_MANY_MERGES = 1000


def more_wanted(tokenizer: Tokenizer, settings: Settings) -> int:
    wanted = settings.vocabulary_size - tokenizer.size if settings.merges is None else settings.merges
    if wanted < 1:
        raise UserError(f"It has {tokenizer.size:,} tokens already. To extend it, ask for one more at least.")
    if len(tokenizer.vocabulary) + wanted > MAX_VOCABULARY_SIZE:
        raise UserError(f"A vocabulary may have up to {MAX_VOCABULARY_SIZE:,} tokens.")
    return wanted


def learn_more(tokenizer: Tokenizer, pieces: PieceCounts, settings: Settings) -> Job[tuple[Rule, ...]]:
    """Of the settings, only the goal, the tie rule and the minimum count matter."""
    wanted = more_wanted(tokenizer, settings)
    outcome = yield from run_whole(model_with_merges(tokenizer), pieces.pieces)
    stretches = Stretches.replayed(outcome.replay, outcome.bounds, tokenizer.last_step)
    room = 2 * wanted  # for the merges that are passed over too
    loop = yield from start_loop(tokenizer, pieces, stretches, settings, room, _joinable(tokenizer))
    steering = Steering(Constraints(tokenizer.banned), loop, tokenizer)
    known, steps = len(tokenizer.vocabulary), tokenizer.last_step
    record = np.zeros((steps + room + 1, 5), np.int64)
    made: list[bytes] = []
    rules: dict[Rule, None] = {}
    while count := steering.run(record[: steps + 1 + min(_BATCH, wanted - len(rules))], steps):
        for pair in record[steps + 1 : steps + 1 + count, :2].tolist():
            rule = Rule(*(tokenizer.form_of(part) if part < known else made[part - known] for part in pair))
            made.append(rule.result)
            # A new merge can make a token that no merge reached before, and which has merges already.
            if not tokenizer.step_of(rule):
                rules[rule] = None
        steps += count
        yield Progress("Merging", len(rules) / wanted)
    return tuple(rules)


def _joinable(tokenizer: Tokenizer) -> Flags:
    """SentencePiece can train with each digit apart, and then only the vocabulary shows that it did."""
    tokens = tokenizer.vocabulary.tokens
    has_digit = np.diff(bounds_of((tokens.data >= ord("0")) & (tokens.data <= ord("9")))[tokens.bounds]) > 0
    is_telling = tokenizer.last_step >= _MANY_MERGES and not tokenizer.recipe
    keeps_apart = is_telling and not has_digit[tokenizer.model.merges.results].any()
    return tokenizer.joinable & ~has_digit if keeps_apart else tokenizer.joinable
