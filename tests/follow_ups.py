"""Short ways to ask the follow-up questions, and the check that an answer to "why not?" is true."""

from dataclasses import replace
from itertools import accumulate, pairwise

from support import trained

from bpe_explorer.analysis.corpus_replay import replay_corpus
from bpe_explorer.analysis.forks.rule_list import parse_rules
from bpe_explorer.analysis.tokens.census import census_of, with_corpus
from bpe_explorer.analysis.tokens.story import story_of
from bpe_explorer.analysis.why.explanation import joins_of
from bpe_explorer.analysis.why_not.expected_split import Expected, expected_in
from bpe_explorer.analysis.why_not.obstacles import verdicts_on
from bpe_explorer.analysis.why_not.remedies import remedies_for
from bpe_explorer.core.base.job import finish
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.project.edits import ByHand
from bpe_explorer.project.forking import fork_jobs
from bpe_explorer.project.forks import ForkFamily


def trace_of(tokenizer, text):
    return finish(tokenizer.trace(text.encode()))


def by_hand_project(rules, corpus="x"):
    project = trained(corpus, "gpt2")
    listed = tuple(rule for _, rule in parse_rules(project.tokenizer, rules))
    edited = finish(fork_jobs.edit(project, ByHand(listed)))
    return replace(edited, family=ForkFamily(edited.family.snapshot))


def answer(tokenizer, trace, expected, step):
    verdicts = finish(verdicts_on(explainer_for(tokenizer, trace, None), expected, step))
    return verdicts, finish(remedies_for(tokenizer, trace, expected, step))


def why_not(project, text, typed, step=None):
    tokenizer = project.tokenizer
    trace = trace_of(tokenizer, text)
    expected = expected_in(tokenizer, trace, 0, len(trace.symbols), typed)
    return answer(tokenizer, trace, expected, tokenizer.checked_step(step))


def story(project, token):
    return finish(story_of(project.tokenizer, token, project.stats and finish(replay_corpus(project.stats))))


def census(project):
    counted = finish(census_of(project.tokenizer))
    return finish(with_corpus(counted, finish(replay_corpus(project.stats)))) if project.stats else counted


def check_why_not(project, text, edges, step):
    """Against fresh encodings of the text. Gives the number of remedies."""
    tokenizer, step = project.tokenizer, min(step, project.tokenizer.last_step)
    trace = trace_of(tokenizer, text)
    offsets = list(accumulate((len(tokenizer.form_of(each)) for each in trace.symbols), initial=0))

    def spans(encoder, step=None):
        ends = list(
            accumulate((len(encoder.form_of(each)) for each in encoder.encode(text, step=step)), initial=0)
        )
        return list(pairwise(ends))

    wanted = [(offsets[first], offsets[stop]) for first, stop in Expected(tuple(edges)).spans]
    verdicts, remedies = answer(tokenizer, trace, Expected(tuple(edges)), step)
    joins = joins_of(trace, 0, len(trace.symbols))
    for verdict, span in zip(verdicts, wanted, strict=True):
        assert (verdict.obstacle == "none") == (span in spans(tokenizer, step))
        if verdict.obstacle == "later-step" and "even then" not in str(verdict.sentence):
            (later,) = verdict.steps
            assert (
                later > step and span in spans(tokenizer, later) and span not in spans(tokenizer, later - 1)
            )
        elif verdict.obstacle in ("preempted", "merged-further"):
            blamed = (join for join in joins if join.merge == verdict.steps[0])
            assert any(join.first < verdict.stop and join.stop > verdict.first for join in blamed)
            assert span not in spans(tokenizer)
        elif verdict.obstacle == "not-in-vocabulary":
            form = b"".join(map(tokenizer.form_of, trace.symbols[verdict.first : verdict.stop]))
            assert form not in set(tokenizer.forms.keys)
        if verdict.obstacle == "preempted":
            fired, lost = (tokenizer.merges[each - 1].tolist() for each in verdict.steps)
            assert set(fired) & set(lost)
    for remedy in remedies:
        if remedy.step is None:
            assert (
                spans(finish(fork_jobs.fix(project, remedy.change.banned, remedy.change.added)).tokenizer)
                == wanted
            )
        else:
            assert spans(tokenizer, remedy.step) == wanted
    return len(remedies)
