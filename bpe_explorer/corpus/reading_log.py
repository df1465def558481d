"""Gathers all that was guessed or skipped while a corpus was read, and words it for the user."""

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.corpus.corpus import ChoiceNeeded, Corpus

_MOST_NOTES = 20
_MOST_SKIPPED_KEPT = 1000
MOST_SKIPPED_IN_NOTE = 3


class ReadingLog:
    """The notes on one corpus, and its skipped files."""

    def __init__(self) -> None:
        # For each note, the files that it is true of. The inner dict is a set that keeps its order.
        self._files_by_note: dict[str, dict[str, None]] = {}
        self._skipped: list[str] = []
        self._skipping_error: UserError | None = None  # the one most worth showing if nothing is read

    def note(self, file_name: str, note: str) -> None:
        """Record a sentence that is to follow the file's name, such as "has 90 NUL bytes."."""
        self._files_by_note.setdefault(note, {})[file_name] = None

    def skip(self, line: str, error: UserError | None = None) -> None:
        """Record a skipped file, by a line such as "a.png: a PNG image", and the error that it gave."""
        self._skipped.append(line)
        # An error that the user can answer with a choice is worth more than any later one.
        if error is not None and not isinstance(self._skipping_error, ChoiceNeeded):
            self._skipping_error = error

    @property
    def skipped(self) -> tuple[str, ...]:
        return tuple(self._skipped[:_MOST_SKIPPED_KEPT])

    def sentences(self) -> list[str]:
        """Return each note once, however many files it is true of, and then one on the skipped files."""
        sentences = []
        for note, file_names in self._files_by_note.items():
            first_name, *other_names = file_names
            sentence = f"{first_name} {note}"
            if other_names:
                sentence += f" The same goes for {counted(len(other_names), 'more file')}."
            sentences.append(sentence)
        if len(sentences) > _MOST_NOTES:
            left_out = len(sentences) - _MOST_NOTES
            sentences = [*sentences[:_MOST_NOTES], f"There are {left_out:,} more such notes."]
        if self._skipped:
            some = "; ".join(self._skipped[:MOST_SKIPPED_IN_NOTE])
            ending = "; …" if len(self._skipped) > MOST_SKIPPED_IN_NOTE else "."
            sentences.append(f"Skipped {len(self._skipped):,}: {some}{ending}")
        return sentences

    def why_nothing_was_read(self, corpus: Corpus) -> UserError:
        """Return the error to raise for a corpus that gave no document."""
        error = self._skipping_error
        if error is not None and (len(self._skipped) == 1 or isinstance(error, ChoiceNeeded)):
            return error
        if any(source.include for source in corpus.sources):
            message = f"{corpus.name} holds no text that the filter lets through."
        else:
            message = f"{corpus.name} holds no text."
        if self._skipped:
            message += f" Skipped {len(self._skipped):,}, such as {self._skipped[0]}."
        return UserError(message)
