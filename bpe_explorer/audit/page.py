"""Writes an audit as one HTML page, which has no script and needs no other file."""

from functools import partial
from pathlib import Path

import jinja2
import numpy as np

from bpe_explorer.audit.findings import AuditReport, Evidence
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, label
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.project.atomic_write import atomic_write
from bpe_explorer.project.files.saving import check_target
from bpe_explorer.project.resource_folder import RESOURCES

_MOST_LONGER_TOKENS = 5


def page_of(report: AuditReport) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / "audit"),
        autoescape=True,  # A token such as <script> must stay text.
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("page.html")
    return template.render(report=report, story_of=partial(_story_of, report.tokenizer))


def write_page(report: AuditReport, path: Path, inputs: tuple[Path, ...]) -> Job[None]:
    """Write the page, but never over one of the `inputs`."""
    check_target(path, inputs)
    yield None
    page = page_of(report)
    with atomic_write(path) as stream:
        stream.write(page.encode(errors="replace"))


def _story_of(tokenizer: Tokenizer, example: Evidence) -> str:
    """Say how a token is made and what it becomes a part of, or how a text is encoded."""

    def quoted(token: int) -> str:
        return f"“{label(tokenizer.token(token))}”"

    if not isinstance(example.subject, Token):
        tokens = [f"{quoted(token)} ({token})" for token in tokenizer.encode(example.subject).tolist()]
        return f"It is encoded as {', '.join(tokens) or 'no tokens'}."
    token = example.subject.id
    story = "No merge makes it."
    if step := tokenizer.step_that_made(token):
        left, right = tokenizer.merges[step - 1].tolist()
        story = f"Step {step:,} makes it from {quoted(left)} and {quoted(right)}."
    is_a_part = (tokenizer.merges[:, 0] == token) | (tokenizer.merges[:, 1] == token)
    longer = np.unique(tokenizer.model.merges.results[is_a_part]).tolist()
    if longer:
        some = ", ".join(map(quoted, longer[:_MOST_LONGER_TOKENS]))
        story += f" Merges join it into {counted(len(longer), 'longer token')}, such as {some}."
    return story
