"""This file plots one measure against the step, for the tokenizer on show and any that are laid over it.

The window's main chart and its SVG both draw this plot. Step k is the state after k merges.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bpe_explorer.core.training.parity_record import ParityRecord
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.figures.plots import Axis, Curve, Divider, Plot, value_axis
from bpe_explorer.figures.step_measures import (
    BYTES_PER_TOKEN,
    LANGUAGE_COSTS,
    PAIR_SCORE,
    TEXT_TOKENS,
    Measure,
    Subject,
)
from bpe_explorer.project.corpora.text_size import text_bytes

# The palette's first two series look like the cursor and like the mark of the selected token.
_FIRST_OVERLAY_COLOUR = 2
_OTHER_CORPUS = "Measured on another corpus"


@dataclass(frozen=True, eq=False)
class StepPlot:
    """The plot of one measure.

    The first curve is that of the tokenizer on show, unless each of its languages has one.
    """

    measure: Measure
    plot: Plot
    caveats: list[str]  # sentences about the overlays that have no curve, or one that is not comparable
    parity: ParityRecord | None = None  # only if the curves are those of its languages

    def reading(self, step: int) -> str:
        """Return the first curve's value in words, such as "Step 3: the corpus has 156 tokens"."""
        curve = self.plot.curves[0]
        if step < self.measure.first_step:
            return f"Step {step:,}: nothing is merged yet"
        if curve.y_at(step) is None:
            return f"Step {step:,}"
        if self.parity:
            return f"Step {step:,}: {self.parity.gap_at(step)}"
        value = self.plot.reading(curve, step)
        sentence = self.measure.sentence.format(value)
        if value == "1":
            sentence = sentence.replace("tokens", "token")
        return f"Step {step:,}: {sentence}"


def step_plot(measure: Measure, shown: Subject, overlays: Sequence[Subject], is_log: bool) -> StepPlot:
    """Plot the measure. On a log scale, the values are on one too if they span many powers of ten."""
    parity = shown.parity if measure is LANGUAGE_COSTS else None
    curves = _curves_of_languages(parity) if parity else [replace(_curve_of(measure, shown), is_filled=True)]
    names_by_caveat = defaultdict(list)
    last_step = shown.snapshot.tokenizer.last_step
    for colour, other in enumerate(overlays, _FIRST_OVERLAY_COLOUR):
        why_no_curve = _why_no_curve(measure, other)
        caveat = why_no_curve or _why_not_comparable(measure, shown, other)
        if caveat:
            names_by_caveat[caveat].append(other.name)
        if why_no_curve:
            continue
        tells_end = _is_compared_by_end(measure, shown, other)
        curves.append(replace(_curve_of(measure, other), colour=colour, is_dashed=True, tells_end=tells_end))
        last_step = max(last_step, other.snapshot.tokenizer.last_step)

    x_axis = Axis("Step", low=0, high=max(1, last_step), is_log=is_log, is_whole=True)
    has_log_values = is_log and measure.spans_magnitudes
    y_axis = value_axis(measure.unit, curves, is_whole=measure.is_whole, is_log=has_log_values)
    caveats = [f"{caveat}: {', '.join(names)}." for caveat, names in names_by_caveat.items()]
    if _OTHER_CORPUS in names_by_caveat:
        caveats.append(f"To compare fairly, choose {TEXT_TOKENS.title}.")
    plot = Plot(x_axis, y_axis, curves, spelling=measure.spelling, divider=_second_stage_of(shown))
    return StepPlot(measure, plot, caveats, parity)


def _is_compared_by_end(measure: Measure, shown: Subject, other: Subject) -> bool:
    """Return whether the legend should give the overlay's last value too.

    Pruning takes merges from all over the list, so a step of a pruned tokenizer matches no step of another.
    """
    is_of_one_merge = measure.first_step > 0  # such as its pair's count, which has no total
    return not is_of_one_merge and shown.snapshot.tokenizer.pruned != other.snapshot.tokenizer.pruned


def _second_stage_of(subject: Subject) -> Divider | None:
    """Return the line at which SuperBPE's second stage begins, or None for any other tokenizer."""
    training = subject.snapshot.training
    if not training or training.first_stage_steps is None:
        return None
    return Divider(training.first_stage_steps, "Stage 2 →")


def _curve_of(measure: Measure, subject: Subject) -> Curve:
    """Return the subject's curve. It has no points if there is nothing to measure yet."""
    values = measure.values_of(subject)
    if values is None:
        values = np.zeros(0, np.int64)
    return Curve(np.arange(len(values)) + measure.first_step, values, subject.name)


def _curves_of_languages(parity: ParityRecord) -> list[Curve]:
    steps = np.arange(len(parity.costs))
    return [
        Curve(steps, parity.costs[:, language], name, colour=_FIRST_OVERLAY_COLOUR + language)
        for language, name in enumerate(parity.names)
    ]


def _why_no_curve(measure: Measure, other: Subject) -> str:
    """Return why the overlay has no curve, or "" if it has one."""
    if measure is LANGUAGE_COSTS:
        return "Not laid over the languages"
    if other.snapshot.tokenizer.last_step == 0:
        return "No curve without merges"
    if measure is not TEXT_TOKENS and not other.snapshot.stats:
        return "No curve without a corpus"
    if measure is PAIR_SCORE and measure.values_of(other) is None:
        return "No curve without scores"
    return ""


def _why_not_comparable(measure: Measure, shown: Subject, other: Subject) -> str:
    """Return why the overlay's curve cannot be compared fairly, or "" if it can."""
    ours = shown.snapshot
    theirs = other.snapshot
    if measure is TEXT_TOKENS or not ours.stats or not theirs.stats:
        return ""
    if _text_of(ours.corpus) != _text_of(theirs.corpus):
        return _OTHER_CORPUS
    if measure is not BYTES_PER_TOKEN or not ours.corpus or not theirs.corpus:
        return ""
    if text_bytes(ours.corpus, ours.stats) != text_bytes(theirs.corpus, theirs.stats):
        return "Counted on more or fewer of the corpus's bytes, such as its spaces"
    return ""


def _text_of(corpus: Corpus | None) -> Corpus | None:
    """Return the corpus with only what decides its text, so that two of the same text are equal."""
    if corpus is None:
        return None
    return replace(corpus.unread.without_parallel_texts, name="", size=corpus.size)
