"""This file words and colours the ids that were pasted, for the strip under the editor."""

from collections.abc import Callable
from itertools import groupby

from bpe_explorer.analysis.sentence import Aside, Link, Sentence
from bpe_explorer.analysis.text.given_ids import GivenIds
from bpe_explorer.analysis.text.written_ids import MASKED
from bpe_explorer.core.tokens.display import label
from bpe_explorer.ui.editor.finding_lists import all_differences, all_given
from bpe_explorer.ui.widgets.prose import Block, Coloured

_MOST_CHIPS = 300
_MOST_DIFFERENCES = 5


def blocks_on_ids(pasted: GivenIds, close: Callable[[], None]) -> list[Block]:
    """Return the verdict, the tokens as they were given, and a sentence for each place that differs."""
    opening = Sentence.of(
        "As pasted: {verdict} {listed} · {close}",
        verdict=pasted.verdict,
        listed=Link("List the ids", all_given(pasted)),
        close=Link("Close", close),
    )
    blocks: list[Block] = [opening, _coloured(pasted)]
    blocks += [difference.sentence for difference in pasted.differences[:_MOST_DIFFERENCES]]
    if len(pasted.differences) > _MOST_DIFFERENCES:
        blocks.append(Sentence((all_differences(pasted).link,)))
    if pasted.notes:
        blocks.append(Aside(" ".join(pasted.notes)))
    return blocks


def _coloured(pasted: GivenIds) -> Coloured:
    """Return the first tokens. Those that differ are marked, and a run of masked places is one grey chip."""
    labels: list[str] = []
    quiet = set()
    chip_by_index = {}
    index = 0
    for number, repeats in groupby(pasted.given):
        count = len(list(repeats))
        if number == MASKED:
            quiet.add(len(labels))
            labels.append(f"⟨{count:,} masked⟩")
        elif number in pasted.unknown:
            quiet.add(len(labels))
            labels.append(f"⟨unknown id {number}⟩" if count == 1 else f"⟨{count:,} of unknown id {number}⟩")
        else:
            for repeat in range(min(count, _MOST_CHIPS + 1)):
                chip_by_index[index + repeat] = len(labels)
                labels.append(label(pasted.tokenizer.token(number)))
        index += count
        if len(labels) > _MOST_CHIPS:
            labels[_MOST_CHIPS:] = ["…"]
            quiet.add(_MOST_CHIPS)
            break
    marked = [chip for index, chip in chip_by_index.items() if pasted.differs_at(index)]
    return Coloured(tuple(labels), frozenset(quiet), frozenset(marked))
