"""This file writes what the `step` command found, as JSON or as lines for a person."""

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.next_pairs import Candidate
from bpe_explorer.analysis.step import wording
from bpe_explorer.analysis.step.excerpt import Room, excerpt_count, excerpt_of
from bpe_explorer.analysis.step.report import StepReport
from bpe_explorer.cli.token_json import JsonObject, token_json
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.project.project import Project

_EXCERPT_ROOM = Room(36, lambda label: len(label) + 1)  # It is in characters, with a space after each token.


def step_json(project: Project, step: int, report: StepReport | None) -> JsonObject:
    """Describe a merge. A tokenizer without a corpus has no report: its lists are empty, its counts null."""
    tokenizer = project.tokenizer
    left, right = tokenizer.merges[step - 1].tolist()
    answer: JsonObject = {
        "step": step,
        **_pair_json(tokenizer, left, right),
        "token": token_json(tokenizer.token(tokenizer.id_made_at(step))),
        "count": None,
        "tied": bool(project.training.tied[step - 1]) if project.training else None,
        "replaced": None,
        "candidates": [],
        "words": [],
        "changes": [],
    }
    if tokenizer.model.second_pass:
        answer["supermerge"] = bool(tokenizer.model.merges.crosses[step - 1])
    if project.training and (parity := project.training.parity):
        answer["language"] = parity.chooser_name_at(step)
        answer["costs"] = dict(zip(parity.names, parity.costs[step - 1].tolist(), strict=True))
    if not report:
        return answer

    winner = report.candidates[0]
    answer["count"] = winner.count
    answer["replaced"] = report.replacement.places
    if winner.score is not None:
        answer["score"] = winner.score
    answer["candidates"] = [_candidate_json(tokenizer, candidate) for candidate in report.candidates]
    for word in report.words.first(len(report.words)):
        answer["words"].append({"text": word.text, "count": word.frequency, "occurrences": word.occurrences})
    for change in report.replacement.changes.first(len(report.replacement.changes)):
        pair = _pair_json(tokenizer, change.left, change.right)
        answer["changes"].append({**pair, "before": change.before, "after": change.after})
    return answer


def print_report(report: StepReport, most: int | None) -> None:
    """Print the three phases. Each list has at most `most` rows, or all of them if that is None."""
    print(wording.what_it_did(report))
    print(f"\n1. Count every pair of neighbours{report.in_language}.")
    _print_candidates(report)
    print("\n2. Pick one.")
    for sentence in wording.why_picked(report):
        print(f"  {sentence}")
    _print_sum(report, most or len(report.words))
    in_all_languages = f" of every language, as here{report.in_language}" if report.in_language else ""
    print(f"\n3. Replace it in every word{in_all_languages}.")
    _print_excerpts(report, most or excerpt_count(report))
    if overlaps := wording.note_on_overlaps(report):
        print(f"  {overlaps}")
    _print_changes(report, most or len(report.replacement.changes))


def _pair_json(tokenizer: Tokenizer, left: int, right: int) -> JsonObject:
    return {"left": token_json(tokenizer.token(left)), "right": token_json(tokenizer.token(right))}


def _candidate_json(tokenizer: Tokenizer, candidate: Candidate) -> JsonObject:
    fields = {**_pair_json(tokenizer, candidate.left, candidate.right), "count": candidate.count}
    if candidate.score is not None:
        fields["score"] = candidate.score
    if candidate.is_held:
        fields["held"] = True
    if candidate.is_forbidden:
        fields["forbidden"] = True
    return fields


def _print_candidates(report: StepReport) -> None:
    rows = []
    for candidate in report.candidates:
        remark = ""
        if candidate.score is not None:
            remark = f"score {candidate.score:.3g}"
        if candidate.is_forbidden:
            remark = "passed over by a rule"
        elif candidate.is_held:
            remark = f"this fork {wording.how_held(report, candidate)}"
        pair = naming.pair(report.tokenizer, candidate.left, candidate.right)
        rows.append((str(pair), f"{candidate.count:,}", remark))
    _print_table(rows)
    _print_what_is_left_out(report.unlisted_count, "more pair")


def _print_sum(report: StepReport, most: int) -> None:
    listed = report.words.first(most)
    rows = [(str(wording.word_of(word)), wording.term_of(word), "") for word in listed]
    if len(listed) < len(report.words):
        name, share = wording.rest_of(report.words, listed)
        rows.append((name, f"{share:,}", ""))
    rows.append(("in all", f"{report.words.total:,}", ""))
    _print_table(rows)


def _print_excerpts(report: StepReport, most: int) -> None:
    rows = []
    for row in range(min(most, excerpt_count(report))):
        excerpt = excerpt_of(report, row, _EXCERPT_ROOM)
        before = " ".join(chip.label for chip in excerpt.before)
        after = " ".join(chip.label for chip in excerpt.after)
        rows.append((f"{before}  →  {after}", f"×{excerpt.frequency:,}", ""))
    _print_table(rows)
    _print_what_is_left_out(excerpt_count(report) - len(rows), f"more {report.words.noun}")


def _print_changes(report: StepReport, most: int) -> None:
    changes = report.replacement.changes
    if len(changes) == 0:
        return
    print("\nThese counts change.")
    rows = []
    for change in changes.first(most):
        pair = naming.pair(report.tokenizer, change.left, change.right)
        rows.append((str(pair), f"{change.before:,}", f"→  {change.after:,}"))
    _print_table(rows)
    _print_what_is_left_out(len(changes) - len(rows), "more pair")


def _print_table(rows: list[tuple[str, str, str]]) -> None:
    """Print rows of a name, a number and a remark, in columns."""
    name_width = max((len(name) for name, _, _ in rows), default=0)
    number_width = max((len(number) for _, number, _ in rows), default=0)
    for name, number, remark in rows:
        print(f"  {name:{name_width}}  {number:>{number_width}}  {remark}".rstrip())


def _print_what_is_left_out(count: int, noun: str) -> None:
    if count > 0:
        print(f"  and {counted(count, noun)}; --top 0 lists all")
