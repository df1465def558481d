"""This file lays the size curves of one or more tokenizers over each other, for one chart and one table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bpe_explorer.compare.held_out import HeldOut
from bpe_explorer.compare.sheet import WAY, CellValue, Sheet
from bpe_explorer.compare.sizes import MAX_WIDTH, SIZE_FIELDS, SizeCurve, Sizes, sizes_of
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress, as_part
from bpe_explorer.project.forks import Snapshot

OWN_CORPUS = "Each one's own corpus"  # This one name stands for a different text under each tokenizer.
_POWERS_OF_TWO = [2**power for power in range(1, 22)]


class OverlaidCurve(NamedTuple):
    """One tokenizer's curve on one text."""

    tokenizer: str  # its name
    sizes: Sizes
    text: SizeCurve


@dataclass(frozen=True, eq=False)
class SizeOverlay:
    """The curves of each tokenizer, by its name."""

    by_tokenizer: dict[str, Sizes]

    @property
    def has_several(self) -> bool:
        return len(self.by_tokenizer) > 1

    @property
    def curves(self) -> list[OverlaidCurve]:
        curves = []
        for name, sizes in self.by_tokenizer.items():
            curves += [OverlaidCurve(name, sizes, text) for text in sizes.curves]
        return curves

    @property
    def smallest(self) -> int:
        return min(sizes.smallest for sizes in self.by_tokenizer.values())

    @property
    def largest(self) -> int:
        return max(sizes.largest for sizes in self.by_tokenizer.values())

    @property
    def largest_in_common(self) -> int:
        """The largest size that every tokenizer reaches.

        A tiny tokenizer does not count if its largest size is below the smallest size of another.
        """
        last_to_begin = max(sizes.smallest for sizes in self.by_tokenizer.values())
        return min(sizes.largest for sizes in self.by_tokenizer.values() if sizes.largest >= last_to_begin)

    @property
    def landmarks(self) -> list[int]:
        """The sizes worth listing: each tokenizer's two ends, and between them 256, 384, 512 and so on."""
        landmarks = set()
        for sizes in self.by_tokenizer.values():
            landmarks |= {sizes.smallest, sizes.largest}
        for power_of_two in _POWERS_OF_TWO:
            halfway_to_next = power_of_two + power_of_two // 2
            for size in (power_of_two, halfway_to_next):
                if self.smallest < size < self.largest:
                    landmarks.add(size)
        return sorted(landmarks)

    @property
    def text_names(self) -> list[str]:
        """The names of the files, and then OWN_CORPUS if any tokenizer has a corpus."""
        names = dict.fromkeys(_name_of(curve.text) for curve in self.curves)
        return sorted(names, key=lambda name: name == OWN_CORPUS)

    def on_text(self, text_name: str) -> "SizeOverlay":
        """Return the overlay with only the curves of one of `text_names`."""
        by_tokenizer = {}
        for name, sizes in self.by_tokenizer.items():
            curves = tuple(text for text in sizes.curves if _name_of(text) == text_name)
            by_tokenizer[name] = replace(sizes, curves=curves)
        return SizeOverlay(by_tokenizer)

    def sheet(self, wanted_sizes: Iterable[int], width: int) -> Sheet:
        """Return a table with a line for each of these sizes and each curve, for a model of this width.

        A tokenizer that does not reach a size is listed at the nearest one that it has.
        """
        if not 1 <= width <= MAX_WIDTH:
            raise UserError(f"A model's width is from 1 to {MAX_WIDTH:,}.")
        lines: dict[tuple[OverlaidCurve, int], tuple[CellValue, ...]] = {}
        for size in wanted_sizes:
            for curve in self.curves:
                step = curve.sizes.step_for(size)
                lines[curve, step] = (curve.tokenizer, *curve.sizes.line(step, curve.text, width))
        caption = f"The embedding table is {width:,} wide, at 16 bits a parameter."
        sheet = Sheet((WAY, *SIZE_FIELDS), list(lines.values()), caption)
        if self.has_several:
            return sheet
        return sheet.only([field.key for field in SIZE_FIELDS])


def overlay_of(tokenizers: dict[str, Snapshot], files: Sequence[HeldOut]) -> Job[SizeOverlay]:
    """Count the tokens of each file at every size of each tokenizer. The tokenizers are given by name."""
    by_tokenizer = {}
    for done, (name, snapshot) in enumerate(tokenizers.items()):
        job = sizes_of(snapshot.tokenizer, snapshot.stats, snapshot.corpus, files)
        if len(tokenizers) > 1:
            job = as_part(Progress(f"Encoding at every size of {name}", done / len(tokenizers)), job)
        by_tokenizer[name] = yield from job
    return SizeOverlay(by_tokenizer)


def _name_of(text: SizeCurve) -> str:
    return OWN_CORPUS if text.is_corpus else text.name
