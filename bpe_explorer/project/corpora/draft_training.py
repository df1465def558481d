"""The job that trains on a typed corpus again, after a key or a change of settings."""

from dataclasses import replace
from typing import NamedTuple

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.settings import Settings
from bpe_explorer.project.corpora.drafts import Draft
from bpe_explorer.project.project import Project
from bpe_explorer.project.training import train_project


class Retrained(NamedTuple):
    project: Project
    problem: str = ""  # why the project does not have the settings that were asked for


def train_draft(draft: Draft, settings: Settings, previous: Project | None) -> Job[Retrained]:
    """Train in place of `previous`, whose name and forks are kept.

    Only a project can be saved. So if the settings do not suit the new words, they get a tokenizer without
    merges, and what the user typed is not lost.
    """
    corpus = draft.corpus
    earlier = previous.original if previous else None
    if earlier and earlier.corpus and earlier.corpus.unread == corpus:
        # Only the settings have changed. Training knows the corpus again, and reuses its counts.
        corpus = earlier.corpus
    try:
        return Retrained((yield from train_project(corpus, settings, previous, is_watched=False)))
    except UserError as error:
        if earlier and earlier.corpus is corpus:
            raise
        problem = str(error)
    without_merges = replace(Settings.of(settings.preset), merges=0)
    project = yield from train_project(corpus, without_merges, previous, is_watched=False)
    return Retrained(project, problem)
