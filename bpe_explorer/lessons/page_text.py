"""This file turns what a page says into sentences, with its tokens quoted and its facts worked out.

Tokens stand in backticks, such as `·the`, and facts in braces, such as {count "a text"}. A fact's name is
only ever looked up in a table, and all else stays plain text. So a lesson cannot run code, or show HTML.
"""

import inspect
import shlex
from collections.abc import Mapping
from dataclasses import replace

import regex

from bpe_explorer.analysis.sentence import Part, Quote, Sentence
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.lessons.facts import FACTS, Facts, check_step
from bpe_explorer.lessons.lesson import LessonPage
from bpe_explorer.lessons.toml_table import check_name

_BLANK_LINES = regex.compile(r"\n\s*\n")
_PART = regex.compile(
    r"""
      (?P<fact> \{ (?: "[^"]*" | '[^']*' | [^{}"'] )*+ \} )
    | (?P<token> `[^`]*` )
    | (?P<unclosed> [{`] [^\n]* )
    | [^{`]+
    """,
    regex.VERBOSE,
)
_OPTION = regex.compile(r"(?P<name>by|step)=(?P<value>.*)")
_LONGEST_QUOTED = 40  # characters


def paragraphs_of(page: LessonPage, facts: Mapping[str, Facts]) -> Job[tuple[Sentence, ...]]:
    """Return the page's paragraphs. `facts` has those of each tokenizer, by its key in the lesson's file."""
    paragraphs = []
    for paragraph in _BLANK_LINES.split(page.say.strip()):
        parts: list[Part] = []
        for found in _PART.finditer(paragraph):
            with page.written.blaming("say", found.group()):
                parts += _parts_for(found, facts, shown_key=page.tokenizers[0])
            yield None
        paragraphs.append(Sentence(tuple(parts)))
    return tuple(paragraphs)


def _parts_for(found: regex.Match[str], facts: Mapping[str, Facts], shown_key: str) -> tuple[Part, ...]:
    written = found.group().replace("\n", " ")
    if found["unclosed"]:
        raise UserError(
            f"A brace, a quote or a backtick is not closed in “{written[:_LONGEST_QUOTED]}”. Close it. "
            "To show a brace, put it in backticks."
        )
    if found["token"]:
        return (Quote(written[1:-1]),)
    if found["fact"]:
        fact = _work_out(written[1:-1], facts, shown_key)
        return fact.parts if isinstance(fact, Sentence) else (fact,)
    return (written,)


def _work_out(call: str, facts: Mapping[str, Facts], shown_key: str) -> Part | Sentence:
    """Work out what stands between braces, such as `count "a text" by=words step=0`.

    The options come last. `by` names another tokenizer than the one on show, and `step` another step.
    """
    name, *arguments = _words_of(call) or [""]
    check_name(name, "fact", FACTS)
    options = {}
    while arguments and (option := _OPTION.fullmatch(arguments[-1])):
        options[option["name"]] = option["value"]
        arguments.pop()

    key = options.get("by", shown_key)
    check_name(key, "tokenizer", facts, "The lesson")
    chosen = facts[key]
    if "step" in options:
        if not regex.fullmatch(r"[0-9]{1,9}", options["step"]):
            raise UserError("In braces, a step must be a whole number, as in step=0.")
        chosen = replace(chosen, step=check_step(chosen.project, int(options["step"])))
    _check_arguments(name, arguments)
    return FACTS[name](chosen, *arguments)


def _words_of(call: str) -> list[str]:
    r"""Cut at the spaces outside quotes. A backslash stays, as it is part of a token such as \xf0."""
    lexer = shlex.shlex(call, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    lexer.escape = ""
    return list(lexer)


def _check_arguments(name: str, arguments: list[str]) -> None:
    """Refuse more or fewer arguments than the fact's method takes, which is one at most."""
    _self, *parameters = inspect.signature(FACTS[name]).parameters.values()
    if not parameters:
        if arguments:
            raise UserError(f"The fact “{name}” takes only by= and step=. Write {{{name}}}.")
        return
    (parameter,) = parameters
    is_missing = not arguments and parameter.default is parameter.empty
    if is_missing or len(arguments) > 1:
        raise UserError(f'The fact “{name}” takes one {parameter.name}. Write it in quotes: {{{name} "…"}}.')
