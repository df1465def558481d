"""This file prepares a lesson: it trains the tokenizers, and fills in the facts that each page quotes.

A page's text has tokens in backticks, such as `·the`, and facts in braces, such as {count "a text"}.
Preparing is a job: a generator that pauses now and then, so that the window stays alive.
"""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace

import regex

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.corpus_replay import replay_corpus
from bpe_explorer.analysis.next_pairs import Candidate, next_pairs
from bpe_explorer.analysis.sentence import Part, Quote, Sentence
from bpe_explorer.core.base.job import Job, without_partial_results
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label, times
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.lessons.facts import FACTS, Facts, step_that_makes, token_named
from bpe_explorer.lessons.lesson import Lesson, LessonPage
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import train_project

_FACT_OR_TOKEN = regex.compile(r"(\{.*?\}|`.*?`)")
_CHOICE_COUNT = 4


@dataclass(frozen=True)
class Choice:
    """One answer that is offered to the question "which pair is merged next?"."""

    title: str
    is_right: bool
    reply: Sentence  # what the lesson says to whoever picks it


@dataclass(frozen=True, eq=False)
class Scene:
    """A page that is ready to be shown."""

    page: LessonPage
    projects: Mapping[str, Project]  # the open tokenizers by their names, with the one on show first
    step: int  # the number of merges that the tokenizer on show uses
    token: int | None  # the id of the selected token
    paragraphs: tuple[Sentence, ...]
    choices: tuple[Choice, ...]  # There are none unless the page asks for the next merge.


def prepare_lesson(lesson: Lesson) -> Job[list[Scene]]:
    """Train the lesson's tokenizers, and return a scene for each of its pages."""
    projects = {}
    for key, learner in lesson.learners.items():
        # The corpus is read as text, so that a checkout with CRLF teaches the same numbers.
        text = learner.corpus.read_text("utf-8")
        corpus = Corpus(learner.corpus.name, text=text.encode())
        projects[key] = yield from without_partial_results(train_project(corpus, learner.settings))

    scenes = []
    for page in lesson.pages:
        scene = yield from _scene_for(lesson, page, projects)
        scenes.append(scene)
        yield None
    return scenes


def _scene_for(lesson: Lesson, page: LessonPage, projects: Mapping[str, Project]) -> Job[Scene]:
    """Prepare one page. `projects` has the trained tokenizers, by their keys in the lesson's file."""
    shown_key = page.tokenizers[0]
    shown = projects[shown_key]
    step = _step_of(page, shown)

    # The tokenizer on show is at the page's step, and each other one is where its training ended.
    facts = {key: Facts(project, project.step, page.text) for key, project in projects.items()}
    facts[shown_key] = Facts(shown, step, page.text)
    paragraphs = [_filled(paragraph, facts, shown_key) for paragraph in page.say.strip().split("\n\n")]

    choices: tuple[Choice, ...] = ()
    if page.predict:
        choices = yield from _choices(shown, step)
    return Scene(
        page,
        projects={lesson.learners[key].name: projects[key] for key in page.tokenizers},
        step=step,
        token=token_named(shown.tokenizer, page.token) if page.token else None,
        paragraphs=tuple(paragraphs),
        choices=choices,
    )


def _step_of(page: LessonPage, shown: Project) -> int:
    if page.step is None:
        return shown.step
    if isinstance(page.step, str):
        return step_that_makes(shown.tokenizer, page.step)
    return page.step


def _filled(paragraph: str, facts: Mapping[str, Facts], shown_key: str) -> Sentence:
    """Return a paragraph with its tokens quoted and its facts worked out."""
    parts: list[Part] = []
    for written in _FACT_OR_TOKEN.split(paragraph.replace("\n", " ")):
        if written.startswith("{"):
            fact = _work_out(written[1:-1], facts, shown_key)
            if isinstance(fact, Sentence):
                parts += fact.parts
            else:
                parts.append(fact)
        elif written.startswith("`"):
            parts.append(Quote(written[1:-1]))
        elif written:
            parts.append(written)
    return Sentence(tuple(parts))


def _work_out(call: str, facts: Mapping[str, Facts], shown_key: str) -> Part | Sentence:
    """Work out what stands between braces, such as `count "a text" by=words step=0`.

    The options come last. `by` names another tokenizer than the one on show, and `step` another step.
    """
    name, *arguments = shlex.split(call)
    options = {}
    while arguments and arguments[-1].startswith(("by=", "step=")):
        option, value = arguments.pop().split("=")
        options[option] = value

    chosen = facts[options.get("by", shown_key)]
    if "step" in options:
        chosen = replace(chosen, step=int(options["step"]))
    method = FACTS[name]
    return method(chosen, *arguments)


def _choices(project: Project, step: int) -> Job[tuple[Choice, ...]]:
    """Offer the most frequent pairs after `step` merges. The one that training takes next is right."""
    assert project.stats
    replay = yield from replay_corpus(project.stats)
    candidates = yield from next_pairs(replay, step, _CHOICE_COUNT)
    choices = [_choice(project.tokenizer, step, each, winner=candidates[0]) for each in candidates]
    # They are sorted by spelling, as the order of their counts would give the answer away.
    return tuple(sorted(choices, key=lambda choice: choice.title))


def _choice(tokenizer: Tokenizer, step: int, candidate: Candidate, winner: Candidate) -> Choice:
    """Return one pair as a choice, with a reply that compares it with the winner."""
    if candidate is winner:
        verdict = "Yes: {pair} occurs {count}, and no pair more often. It becomes {token}."
    elif candidate.count == winner.count:
        verdict = "{pair} occurs {count}, which ties for first place, but the tie rule picks another."
    else:
        verdict = "{pair} occurs {count}. Another pair occurs more often: try again."
    reply = Sentence.of(
        verdict,
        pair=naming.pair(tokenizer, candidate.left, candidate.right),
        count=times(candidate.count),
        token=naming.quote(tokenizer, tokenizer.id_made_at(step + 1)),
    )
    left = label(tokenizer.token(candidate.left))
    right = label(tokenizer.token(candidate.right))
    return Choice(f"{left} + {right}", is_right=candidate is winner, reply=reply)
