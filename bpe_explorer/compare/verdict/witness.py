"""A witness is a text for which two tokenizers give different ids. This file finds a short one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.tokenizer import Tokenizer

_BATCH_CHARACTERS = STRIDE // 16


@dataclass(frozen=True)
class Witness:
    """A text, and its ids under each tokenizer. `specials` and `template` say how it was encoded."""

    text: str
    specials: bool
    template: bool
    first: tuple[int, ...]
    second: tuple[int, ...]


class WitnessSearch:
    """Runs texts through two tokenizers. `tried` counts the probes so far."""

    def __init__(self, first: Tokenizer, second: Tokenizer) -> None:
        self._first = first
        self._second = second
        self.tried = 0

    def among(self, probes: Iterable[str], specials: bool, progress: Progress) -> Job[Witness | None]:
        """Return a short witness that is cut from one of the probes, or None if the two agree on all."""
        for batch in _batches_of(probes):
            yield progress
            self.tried += len(batch)
            text = self._first_disputed(batch, specials)
            if text is None:
                continue
            text = yield from self._shrunk(text, specials)
            # Special tokens are recognised only if the witness needs that.
            witness = self.run(text) or self.run(text, specials=specials)
            if witness:
                return witness
        return None

    def run(self, text: str, specials: bool = False, template: bool = False) -> Witness | None:
        """Encode the text by itself, just as a user would. Return it as a witness if its ids differ."""
        first = self._first.encode(text, specials=specials, template=template).tolist()
        second = self._second.encode(text, specials=specials, template=template).tolist()
        if first == second:
            return None
        return Witness(text, specials, template, tuple(first), tuple(second))

    def _first_disputed(self, texts: list[str], specials: bool) -> str | None:
        encoded = [text.encode() for text in texts]
        firsts = self._first.encode_each(encoded, self._first.last_step, specials)
        seconds = self._second.encode_each(encoded, self._second.last_step, specials)
        for text, first, second in zip(texts, firsts, seconds, strict=True):
            if first.tobytes() != second.tobytes():
                return text
        return None

    def _shrunk(self, text: str, specials: bool) -> Job[str]:
        """Cut ever smaller parts out of the text while its ids still differ, until no character can go."""
        size = len(text) // 2
        while size:
            shorter = yield from self._shortened_by(size, text, specials)
            if shorter:
                text = shorter
                size = min(size, len(text) // 2)
            else:
                size //= 2
        return text

    def _shortened_by(self, size: int, text: str, specials: bool) -> Job[str | None]:
        """Cut `size` characters out of the text so that its ids still differ. Return None if no cut does."""
        cut_texts = (text[:start] + text[start + size :] for start in range(0, len(text), size))
        for batch in _batches_of(cut_texts):
            yield None
            if shorter := self._first_disputed(batch, specials):
                return shorter
        return None


def _batches_of(texts: Iterable[str]) -> Iterator[list[str]]:
    batch = []
    characters = 0
    for text in texts:
        batch.append(text)
        characters += len(text)
        if characters >= _BATCH_CHARACTERS:
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch
