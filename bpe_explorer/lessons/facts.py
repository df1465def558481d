"""A fact is a number or a split that a lesson quotes. It is worked out when the lesson starts.

A lesson's file asks for one in braces: `{count "a text"}` looks up "count" in the table FACTS, at the end
of this file, and calls that method with the argument "a text". A tokenizer at step k uses only its first
k merges, and a token is named as the window writes it, such as `·the`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Part, Sentence, Step, Tokens
from bpe_explorer.compare.chat import Chat, chat_under
from bpe_explorer.compare.conversation import Conversation, Message
from bpe_explorer.compare.held_out import LANGUAGES
from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.compare.sizes import BYTES_PER_PARAMETER, DEFAULT_WIDTH
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import byte_size, counted, label, times, visible
from bpe_explorer.project.project import Project
from bpe_explorer.project.resource_folder import RESOURCES

QUESTION = "When does it open?"  # the one message of a lesson's chat


@dataclass(frozen=True)
class Facts:
    """The facts of one tokenizer at one step. A method that is given no text takes `editor_text`."""

    project: Project
    step: int
    editor_text: str

    def token_count(self, text: str = "") -> str:
        return counted(len(self._encode(text)), "token")

    def split(self, text: str = "") -> Tokens:
        return naming.split(self._tokenizer, self._encode(text))

    def ids(self, text: str = "") -> str:
        return " ".join(str(token) for token in self._encode(text))

    def character_count(self, text: str = "") -> str:
        return counted(len(text or self.editor_text), "character")

    def byte_count(self, text: str = "") -> str:
        return counted(len((text or self.editor_text).encode()), "byte")

    def unknown_count(self) -> str:
        """Count the unknown tokens in the editor's text."""
        unknown = self._tokenizer.model.unknown
        unknowns = [token for token in self._encode(self.editor_text) if token == unknown]
        return f"{len(unknowns):,}"

    def pieces(self, text: str = "") -> Tokens:
        """Return the pieces that the pre-tokenizer cuts, before any merge."""
        data = (text or self.editor_text).encode()
        pieces = finish(self._tokenizer.pipeline.prepare(data, specials=True))
        spans = zip(pieces.starts, pieces.ends, strict=True)
        return Tokens(tuple(visible(pieces.data[start:end]) for start, end in spans))

    def longest_match(self, text: str) -> Tokens:
        """Split a text as BPE does not: take the longest token that fits, from left to right."""
        rest = text.encode()
        labels = []
        while rest:
            token = self._longest_token_that_starts(rest)
            labels.append(visible(token))
            rest = rest.removeprefix(token)
        return Tokens(tuple(labels))

    def vocabulary_size(self) -> str:
        return f"{self._row.vocabulary_size:,}"

    def merge_count(self) -> str:
        return counted(self.step, "merge")

    def embedding_table_size(self) -> str:
        """Return the memory that the embeddings take, in a model of Compare's usual width."""
        return byte_size(self._row.vocabulary_size * DEFAULT_WIDTH * BYTES_PER_PARAMETER)

    def step_made(self, token: str) -> Step:
        return Step(step_that_makes(self._tokenizer, token))

    def pair(self, token: str) -> Sentence:
        """Name the two tokens that are merged to make this one."""
        return naming.merge(self._tokenizer, step_that_makes(self._tokenizer, token))

    def pair_count(self, token: str) -> str:
        """Say how often the pair that makes this token occurred in the corpus, when it was merged."""
        assert self.project.training
        step = step_that_makes(self._tokenizer, token)
        return times(int(self.project.training.counts[step - 1]))  # The first count is that of step 1.

    def occurrences(self, text: str) -> str:
        """Say how often a text occurs in the corpus."""
        assert self.project.corpus and self.project.corpus.text
        return times(self.project.corpus.text.count(text.encode()))

    def corpus_size(self) -> str:
        assert self.project.corpus
        return byte_size(self.project.corpus.size)

    def bytes_per_token(self, file: str) -> str:
        """Measure a bundled file, which is named by its path in `resources/`."""
        path = RESOURCES / file
        size = len(path.read_text("utf-8").encode())
        return f"{size / self._tokens_in(path):.2f}"

    def relative_cost(self, language: str) -> str:
        """Divide the tokens of the bundled lines in this language by those of the same lines in English."""
        tokens = self._tokens_in(LANGUAGES / f"{language}.txt")
        english_tokens = self._tokens_in(LANGUAGES / "English.txt")
        return f"{tokens / english_tokens:.2f}"

    def chat_tokens(self) -> str:
        """Count the tokens of QUESTION, once a chat template has been put around it."""
        return counted(len(self._chat().split.tokens), "token")

    def chat_overhead(self) -> str:
        """Count the tokens that a chat template adds to QUESTION."""
        is_overhead = ~self._chat().is_content
        return f"{is_overhead.sum():,}"

    @property
    def _tokenizer(self) -> Tokenizer:
        return self.project.tokenizer

    @property
    def _row(self) -> TokenizerRow:
        """The tokenizer at this step, in the form that Compare's functions take."""
        return TokenizerRow(self.project.name, self._tokenizer, self.step)

    def _encode(self, text: str) -> list[int]:
        encoded = self._tokenizer.encode(text or self.editor_text, step=self.step, specials=True)
        ids: list[int] = encoded.tolist()
        return ids

    def _tokens_in(self, path: Path) -> int:
        return len(self._encode(path.read_text("utf-8")))

    def _longest_token_that_starts(self, data: bytes) -> bytes:
        for length in range(len(data), 0, -1):
            if self._tokenizer.forms.id_of(data[:length]) is not None:
                return data[:length]
        raise ValueError(f"No token starts {data!r}.")

    def _chat(self) -> Chat:
        conversation = Conversation((Message("user", QUESTION),))
        return finish(chat_under(self._row, conversation))


# These are the names that a lesson's file may use in braces.
FACTS: dict[str, Callable[..., Part | Sentence]] = {
    "bytes": Facts.byte_count,
    "bytes_per_token": Facts.bytes_per_token,
    "characters": Facts.character_count,
    "chat_overhead": Facts.chat_overhead,
    "chat_tokens": Facts.chat_tokens,
    "corpus_size": Facts.corpus_size,
    "cost": Facts.relative_cost,
    "count": Facts.token_count,
    "ids": Facts.ids,
    "longest_match": Facts.longest_match,
    "made": Facts.step_made,
    "merges": Facts.merge_count,
    "occurs": Facts.occurrences,
    "pair": Facts.pair,
    "pair_count": Facts.pair_count,
    "pieces": Facts.pieces,
    "size": Facts.vocabulary_size,
    "split": Facts.split,
    "table_size": Facts.embedding_table_size,
    "unknown": Facts.unknown_count,
}


def token_named(tokenizer: Tokenizer, name: str) -> int:
    """Return the id of the token that the window writes as `name`, such as `·the`."""
    for token in range(len(tokenizer.vocabulary)):
        if label(tokenizer.token(token)) == name:
            return token
    raise ValueError(f"The lesson's tokenizer has no token {name!r}.")


def step_that_makes(tokenizer: Tokenizer, name: str) -> int:
    return tokenizer.step_that_made(token_named(tokenizer, name))
