"""What there is to add on a word under SuperBPE. Inside the word, it is explained as any BPE is.

In plain BPE a word ends where the pattern cuts. Here a space stops nothing, so two more questions come up:
how a token came to hold several words, and why a word was not joined to its neighbours.
"""

from collections.abc import Iterator

from bpe_explorer.analysis.sentence import Quote, Sentence, StepLink
from bpe_explorer.analysis.why.explainer import LONGEST_QUOTE, Explainer
from bpe_explorer.analysis.why.reasons import Remark
from bpe_explorer.core.tokens.display import label
from bpe_explorer.core.tokens.limits import count_words
from bpe_explorer.core.trace import NEVER


def superbpe_remarks(explainer: Explainer, first: int, stop: int) -> Iterator[Remark]:
    """Yield the remarks on these symbols. There are none unless the tokenizer was trained as SuperBPE."""
    training = explainer.training
    if not training or training.first_stage_steps is None or first == stop:
        return
    tokenizer = explainer.tokenizer
    trace = explainer.trace
    _, ids = trace.tokens_at(tokenizer.last_step, first, stop)
    for token in map(tokenizer.token, dict.fromkeys(ids.tolist())):
        step = tokenizer.step_that_made(token.id)
        word_count = count_words(token.data)
        if word_count > 1 and training.is_in_second_stage(step):
            sentence = Sentence.of(
                "{token} spans {count} words. It is from SuperBPE's second stage, which begins at {start} "
                "and merges across spaces too.",
                token=Quote(label(token, LONGEST_QUOTE)),
                count=str(word_count),
                start=StepLink(training.first_stage_steps + 1),
            )
            yield Remark("", sentence, step)

    for side, gap in (("before", first), ("after", stop)):
        if gap < len(trace.symbols) and trace.closes[gap] == NEVER:
            title = f"Why it is not joined to what comes {side} it"
            yield Remark(title, explainer.boundary(gap).sentence, tokenizer.last_step)
