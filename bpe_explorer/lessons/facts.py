"""The figures that a lesson can quote. `{count "a text" by=words}` calls `Facts.count` of that tokenizer."""

from dataclasses import dataclass
from pathlib import Path

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Sentence, Step, Tokens
from bpe_explorer.compare.chat import Chat, Conversation, Message, chat_under
from bpe_explorer.compare.held_out import LANGUAGES
from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.compare.sizes import BYTES_PER_PARAMETER, DEFAULT_WIDTH
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import byte_size, counted, label, times, visible
from bpe_explorer.project.corpora.samples import RESOURCES
from bpe_explorer.project.project import Project

QUESTION = "When does it open?"  # the one message of a lesson's chat


@dataclass(frozen=True)
class Facts:
    """Of one tokenizer at one step. A text that is left out is the one in the editor."""

    project: Project
    step: int
    text: str

    def count(self, text: str = "") -> str:
        return counted(len(self._ids(text)), "token")

    def split(self, text: str = "") -> Tokens:
        return naming.split(self._tokenizer, self._ids(text))

    def ids(self, text: str = "") -> str:
        return " ".join(map(str, self._ids(text)))

    def characters(self, text: str = "") -> str:
        return counted(len(text or self.text), "character")

    def bytes(self, text: str = "") -> str:
        return counted(len((text or self.text).encode()), "byte")

    def unknown(self) -> str:
        return f"{sum(each == self._tokenizer.model.unknown for each in self._ids()):,}"

    def pieces(self, text: str = "") -> Tokens:
        pieces = finish(self._tokenizer.pipeline.prepare((text or self.text).encode(), True))
        return Tokens(
            tuple(
                visible(pieces.data[start:end]) for start, end in zip(pieces.starts, pieces.ends, strict=True)
            )
        )

    def longest_match(self, text: str) -> Tokens:
        """What BPE does not do: take the longest token that fits, from left to right."""
        rest, found = text.encode(), []
        while rest:
            size = next(
                size
                for size in range(len(rest), 0, -1)
                if self._tokenizer.forms.id_of(rest[:size]) is not None
            )
            found.append(visible(rest[:size]))
            rest = rest[size:]
        return Tokens(tuple(found))

    def size(self) -> str:
        return f"{self._size:,}"

    def merges(self) -> str:
        return counted(self.step, "merge")

    def table_size(self) -> str:
        """Of the embeddings of a model of Compare's usual width."""
        return byte_size(self._size * DEFAULT_WIDTH * BYTES_PER_PARAMETER)

    def made(self, token: str) -> Step:
        return Step(step_that_makes(self._tokenizer, token))

    def pair(self, token: str) -> Sentence:
        return naming.merge(self._tokenizer, step_that_makes(self._tokenizer, token))

    def pair_count(self, token: str) -> str:
        assert self.project.training
        return times(int(self.project.training.counts[step_that_makes(self._tokenizer, token) - 1]))

    def occurs(self, text: str) -> str:
        assert self.project.corpus and self.project.corpus.text
        return times(self.project.corpus.text.count(text.encode()))

    def corpus_size(self) -> str:
        assert self.project.corpus
        return byte_size(self.project.corpus.size)

    def bytes_per_token(self, file: str) -> str:
        path = RESOURCES / file
        return f"{len(path.read_text('utf-8').encode()) / self._tokens_in(path):.2f}"

    def cost(self, language: str) -> str:
        """Of the bundled eight lines, relative to English."""
        ours, english = (self._tokens_in(LANGUAGES / f"{each}.txt") for each in (language, "English"))
        return f"{ours / english:.2f}"

    def chat_tokens(self) -> str:
        return counted(len(self._chat().is_content), "token")

    def chat_overhead(self) -> str:
        return f"{(~self._chat().is_content).sum():,}"

    @property
    def _tokenizer(self) -> Tokenizer:
        return self.project.tokenizer

    @property
    def _row(self) -> TokenizerRow:
        return TokenizerRow(self.project.name, self._tokenizer, self.step)

    @property
    def _size(self) -> int:
        return self._row.vocabulary_size

    def _ids(self, text: str = "") -> list[int]:
        ids: list[int] = self._tokenizer.encode(text or self.text, step=self.step, specials=True).tolist()
        return ids

    def _tokens_in(self, path: Path) -> int:
        return len(self._ids(path.read_text("utf-8")))

    def _chat(self) -> Chat:
        return finish(chat_under(self._row, Conversation((Message("user", QUESTION),))))


def token_named(tokenizer: Tokenizer, name: str) -> int:
    """As the window writes it, such as `·the`."""
    return next(each for each in range(len(tokenizer.vocabulary)) if label(tokenizer.token(each)) == name)


def step_that_makes(tokenizer: Tokenizer, name: str) -> int:
    return tokenizer.step_that_made(token_named(tokenizer, name))
