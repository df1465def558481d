"""A fact is a number or a split that a lesson quotes. It is worked out when the lesson starts.

A lesson's file asks for one in braces: `{count "a text"}` looks up "count" in the table FACTS, at the end
of this file, and calls that method with the argument "a text". A tokenizer at step k uses only its first
k merges, and a token is named as the window writes it, such as `·the`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Part, Sentence, StepLink, Tokens
from bpe_explorer.compare.chat import Chat, chat_under
from bpe_explorer.compare.conversation import Conversation, Message
from bpe_explorer.compare.held_out import LANGUAGES, bundled_languages
from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.compare.sizes import BYTES_PER_PARAMETER, DEFAULT_WIDTH
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import SPACE, byte_size, counted, label, times, visible
from bpe_explorer.lessons.folder import LessonFolder, read_text_file
from bpe_explorer.lessons.toml_table import check_name
from bpe_explorer.project.project import Project

QUESTION = "When does it open?"  # the one message of a lesson's chat
_LONGEST_MATCHED_TEXT = 200  # characters


@dataclass(frozen=True)
class Facts:
    """The facts of one tokenizer at one step. A method that is given no text takes `editor_text`."""

    project: Project
    step: int
    editor_text: str
    folder: LessonFolder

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
        if len(text) > _LONGEST_MATCHED_TEXT:
            raise UserError(
                f"“longest_match” takes up to {_LONGEST_MATCHED_TEXT} characters. Give it a word."
            )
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

    def step_made(self, token: str) -> StepLink:
        return StepLink(step_that_makes(self._tokenizer, token))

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
        assert self.project.corpus
        if self.project.corpus.sources:
            raise UserError("“occurs” counts in a single text, so it cannot go with “corpus_files”.")
        return times(self.project.corpus.text.count(text.encode()))

    def corpus_size(self) -> str:
        assert self.project.corpus
        return byte_size(self.project.corpus.size)

    def bytes_per_token(self, file: str) -> str:
        """Divide the size of a file of the lesson by its number of tokens."""
        text = finish(read_text_file(self.folder.file_named(file))).text
        tokens = self._tokens_in(text)
        if tokens == 0:
            raise UserError(f"“{file}” has no tokens to measure. Put some words in it.")
        return f"{len(text) / tokens:.2f}"

    def relative_cost(self, language: str) -> str:
        """Divide the tokens of the bundled lines in this language by those of the same lines in English."""
        check_name(language, "language", [path.stem for path in bundled_languages()])
        tokens = self._tokens_in(_lines_in(language))
        english_tokens = self._tokens_in(_lines_in("English"))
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

    def _tokens_in(self, text: bytes) -> int:
        return len(finish(self._tokenizer.encoding(text, self.step, specials=True)))

    def _longest_token_that_starts(self, data: bytes) -> bytes:
        for length in range(len(data), 0, -1):
            if self._tokenizer.forms.id_of(data[:length]) is not None:
                return data[:length]
        raise UserError(f"No token of this tokenizer matches the start of “{visible(data)}”.")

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
    """Return the id of the token that the window writes as `name`, such as `·the` or ` the`."""
    wanted = name.replace(" ", SPACE)
    for token in range(len(tokenizer.vocabulary)):
        if label(tokenizer.token(token)) == wanted:
            return token
    raise UserError(
        f"The tokenizer has no token “{name[:40]}”. Write it as the Merges table does, with any · or </w>."
    )


def step_that_makes(tokenizer: Tokenizer, name: str) -> int:
    step = tokenizer.step_that_made(token_named(tokenizer, name))
    if step < 1:
        raise UserError(f"No merge makes the token “{name}”. Choose one from the Merges table.")
    return step


def check_step(project: Project, step: int) -> int:
    """Return a step that a lesson names, which training must have reached."""
    last_step = project.tokenizer.last_step
    if step > last_step:
        raise UserError(f"There is no step {step:,}, as training made {counted(last_step, 'merge')}.")
    return step


def _lines_in(language: str) -> bytes:
    # The file is read as text, so that a checkout with CRLF teaches the same numbers.
    return (LANGUAGES / f"{language}.txt").read_text("utf-8").encode()
