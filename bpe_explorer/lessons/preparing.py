"""Trains a lesson's tokenizers, and fills in each page's figures from them."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

import regex

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.corpus_replay import replay_corpus
from bpe_explorer.analysis.sentence import Part, Quote, Sentence
from bpe_explorer.core.base.job import Job, quietly
from bpe_explorer.core.tokens.display import label, times
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.lessons.facts import Facts, step_that_makes, token_named
from bpe_explorer.lessons.lesson import Lesson, LessonPage
from bpe_explorer.project.project import Project, train_project

_MARKUP = regex.compile(r"(\{.*?\}|`.*?`)")
_CHOICES = 4


@dataclass(frozen=True)
class Choice:
    """An answer to "which pair is next?"."""

    title: str
    is_right: bool
    reply: Sentence


@dataclass(frozen=True, eq=False)
class Scene:
    """A page that is ready to be shown."""

    page: LessonPage
    projects: Mapping[str, Project]  # by their tokenizers' names, the one on show first
    step: int
    token: int | None
    paragraphs: tuple[Sentence, ...]
    choices: tuple[Choice, ...]


def prepare_lesson(lesson: Lesson) -> Job[list[Scene]]:
    projects, scenes = {}, []
    for key, learner in lesson.learners.items():
        # As text, so that a checkout with CRLF teaches the same figures.
        corpus = Corpus(learner.corpus.name, text=learner.corpus.read_text("utf-8").encode())
        projects[key] = yield from quietly(train_project(corpus, learner.settings))
    for page in lesson.pages:
        scenes.append((yield from _scene_for(lesson, page, projects)))
        yield None
    return scenes


def _scene_for(lesson: Lesson, page: LessonPage, projects: Mapping[str, Project]) -> Job[Scene]:
    shown = projects[page.tokenizers[0]]
    step = shown.step if page.step is None else page.step
    step = step_that_makes(shown.tokenizer, step) if isinstance(step, str) else step
    facts = {
        key: Facts(each, step if each is shown else each.step, page.text) for key, each in projects.items()
    }
    return Scene(
        page,
        {lesson.learners[key].name: projects[key] for key in page.tokenizers},
        step,
        token_named(shown.tokenizer, page.token) if page.token else None,
        tuple(_filled(each, facts, page.tokenizers[0]) for each in page.say.strip().split("\n\n")),
        (yield from _choices(shown, step)) if page.predict else (),
    )


def _filled(paragraph: str, facts: Mapping[str, Facts], usual: str) -> Sentence:
    parts: list[Part] = []
    for written in filter(None, _MARKUP.split(paragraph.replace("\n", " "))):
        if written[0] == "{":
            fact = _fact(written[1:-1], facts, usual)
            parts += fact.parts if isinstance(fact, Sentence) else [fact]
        else:
            parts.append(Quote(written[1:-1]) if written[0] == "`" else written)
    return Sentence(tuple(parts))


def _fact(call: str, facts: Mapping[str, Facts], usual: str) -> Part | Sentence:
    name, *arguments = shlex.split(call)
    options = {"by": usual}
    while arguments and arguments[-1].startswith(("by=", "step=")):
        key, value = arguments.pop().split("=")
        options[key] = value
    of = facts[options["by"]]
    fact: Part | Sentence = getattr(Facts(of.project, int(options.get("step", of.step)), of.text), name)(
        *arguments
    )
    return fact


def _choices(project: Project, step: int) -> Job[tuple[Choice, ...]]:
    assert project.stats
    tokenizer, replay = project.tokenizer, (yield from replay_corpus(project.stats))
    best = yield from replay.next_pairs(step, _CHOICES)
    choices = []
    for each in best:
        if each is best[0]:
            verdict = "Yes: {pair} occurs {count}, and no pair more often. It becomes {token}."
        elif each.count == best[0].count:
            verdict = "{pair} occurs {count}, which ties for first place, but the tie rule picks another."
        else:
            verdict = "{pair} occurs {count}. Another pair occurs more often: try again."
        reply = Sentence.of(
            verdict,
            pair=naming.pair(tokenizer, each.left, each.right),
            count=times(each.count),
            token=naming.quote(tokenizer, tokenizer.id_made_at(step + 1)),
        )
        title = " + ".join(label(tokenizer.token(part)) for part in (each.left, each.right))
        choices.append(Choice(title, each is best[0], reply))
    # By spelling, as the order of their counts would give the answer away.
    return tuple(sorted(choices, key=lambda choice: choice.title))
