"""The jobs that add and rename special tokens in a fork, and what to tell the user of the result."""

from dataclasses import replace
from typing import NamedTuple

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.editing.merge_editor import model_with_merges
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.formats.config_renaming import CHAT_TEMPLATE_KEY, templates_in, why_templates_stay
from bpe_explorer.formats.settings_files import roles_of
from bpe_explorer.formats.special_tokens import quoted_name, renamable_token
from bpe_explorer.formats.tekken import mistral_format_of
from bpe_explorer.project.corpora.attaching import count_for
from bpe_explorer.project.edits import AddSpecials, CountedCorpus, RenameSpecial, SpecialsEdit
from bpe_explorer.project.forking.fork_jobs import edit
from bpe_explorer.project.forking.rebuild import with_specials_edited
from bpe_explorer.project.project import Project


class ChangedSpecials(NamedTuple):
    project: Project
    notes: tuple[str, ...]  # what was changed, and what was not


def change_specials(project: Project, change: SpecialsEdit) -> Job[ChangedSpecials]:
    """Add the edit to the fork on show, or start a fork with it.

    The corpus is read again, as it may hold a name that has now become a token, or has ceased to be one.
    """
    model_with_merges(project.tokenizer)  # this refuses a model that has no forks
    changed = with_specials_edited(project.tokenizer, change)
    notes = describe_change(project.tokenizer, changed, change)
    if project.is_pruned:
        notes.append("An export renumbers the ids, so it gives other numbers.")
    try:
        recounted = yield from _recounted(project, changed)
    except UserError as error:
        recounted = None
        notes.append(f"The corpus keeps its earlier counts, as it could not be read again. {error}")
    edited = yield from edit(project, replace(change, counted=recounted))
    return ChangedSpecials(replace(edited, step=project.step), tuple(notes))


def describe_change(old: Tokenizer, new: Tokenizer, change: SpecialsEdit) -> list[str]:
    """Return sentences on what the edit does, which is to turn the old tokenizer into the new."""
    if isinstance(change, AddSpecials):
        first_id = len(old.vocabulary)
        if len(change.names) == 1:
            return [f"{quoted_name(change.names[0])} gets the id {first_id}."]
        last_id = len(new.vocabulary) - 1
        return [f"The {counted(len(change.names), 'token')} get the ids {first_id} to {last_id}."]

    token = renamable_token(old, change.old)
    sentences = [f"{quoted_name(change.old)} becomes {quoted_name(change.new)}, and keeps the id {token.id}."]
    roles = [role for role, name in roles_of(new).items() if name == change.new]
    if roles:
        sentences.append(f"It is the config's {' and '.join(roles)}.")
    if on_chat := _note_on_chat(old, new, change):
        sentences.append(on_chat)
    return sentences


def _note_on_chat(old: Tokenizer, new: Tokenizer, change: RenameSpecial) -> str | None:
    if mistral_format_of(old):
        return "Mistral's chat format is no template, and still asks for its tokens by their first names."
    templates = templates_in(old.details.config.get(CHAT_TEMPLATE_KEY))
    if not templates:
        return None
    if templates != templates_in(new.details.config[CHAT_TEMPLATE_KEY]):
        return "The chat template gets the new name too."
    reason = why_templates_stay(change.old, change.new)
    if reason and any(change.old in template for template in templates):
        return f"The chat template keeps the old name, as {reason}. Change it by hand after an export."
    return "The chat template does not spell out the old name, so it stays as it is."


def _recounted(project: Project, changed: Tokenizer) -> Job[CountedCorpus | None]:
    """Return the corpus as the changed tokenizer cuts it, or None if its pieces are as they were."""
    if not project.corpus or not project.stats:
        return None
    recounted = yield from count_for(changed, project.corpus)
    if recounted.cut.pieces.is_same_as(project.stats.pieces):
        return None
    return recounted
