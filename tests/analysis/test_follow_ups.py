from itertools import pairwise

import brute_force
import numpy as np
import pytest
from follow_ups import by_hand_project, census, check_why_not, story, trace_of, why_not
from hypothesis import given
from hypothesis import strategies as st
from references import FAMILIES, family_json, read
from support import five_words, sample_text, small_corpus, trained

from bpe_explorer.analysis.text.contexts import contexts_of
from bpe_explorer.analysis.text.costs import costs_of
from bpe_explorer.analysis.text.workbench import cutting_of
from bpe_explorer.analysis.tokens.census import Order, Trait
from bpe_explorer.analysis.why_not.expected_split import Expected, expected_in
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.settings import PRESETS
from bpe_explorer.core.trace import PIECE_EDGE
from bpe_explorer.project.corpora.corpus_lines import corpus_lines
from bpe_explorer.project.project import Project

presets = st.sampled_from(list(PRESETS))


def test_why_not_ram():
    project = by_hand_project("a+m, r+a, ra+m")
    (verdict,), remedies = why_not(project, "ram", "ram")
    assert (verdict.obstacle, verdict.steps) == ("preempted", (1, 2))
    assert [str(each.sentence) for each in remedies] == [
        "Ban “a” + “m” (step 1). The vocabulary then loses 1 token.",
        "Add “r” + “am” after the last merge.",
    ]
    assert np.flatnonzero(census(project).traits[Trait.UNREACHABLE]).tolist() == [258]


@pytest.mark.parametrize(
    ("text", "typed", "step", "obstacles", "first_remedy"),
    [
        ("walking", "w|alk|ing", 6, ["none"] * 3, None),
        ("walking", "w|alk|ing</w>", 4, ["none", "later-step", "later-step"], "Go to step 6."),
        ("walking", "w|al|k|ing|</w>", 6, ["none", *["merged-further"] * 4], "Go to step 4."),
        ("walking", "walk|ing", 6, ["not-in-vocabulary", "none"], "Add “w” + “alk” after the last merge."),
        (
            "a walking salt",
            "walk|ing",
            6,
            ["not-in-vocabulary", "none"],
            "Add “w” + “alk” after the last merge.",
        ),
        ("walz", "w|alz", 6, ["none", "unknown-character"], None),
        ("a a", "a a", 6, ["pre-tokenizer"], None),
    ],
)
def test_why_not_in_five_words(text, typed, step, obstacles, first_remedy):
    verdicts, remedies = why_not(five_words(), text, typed, step)
    assert [verdict.obstacle for verdict in verdicts] == obstacles
    assert next((str(each.sentence) for each in remedies), None) == first_remedy


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("book|shel", "That split spells “bookshel”, and the text is “·bookshelf”"),
        ("ook|shelf", "That split spells"),
        ("book||shelf", "an empty token"),
        ("", "an empty token"),
    ],
)
def test_a_split_that_does_not_spell_the_word_is_refused(typed, message):
    with pytest.raises(UserError, match=message):
        why_not(trained("x"), " bookshelf", typed)


@pytest.mark.parametrize(
    ("text", "typed", "edges"),
    [
        *((" bookshelf", typed, (0, 5, 10)) for typed in (" book|shelf", "·book|shelf", "book|shelf")),
        ("a|b", r"a\||b", (0, 2, 3)),
        ("é", r"\xc3|\xa9", (0, 1, 2)),
        ("a·b", "a·|b", (0, 3, 4)),
    ],
)
def test_the_ways_to_type_a_split(text, typed, edges):
    tokenizer = trained("x", "bytes").tokenizer
    trace = trace_of(tokenizer, text)
    assert expected_in(tokenizer, trace, 0, len(trace.symbols), typed).edges == edges
    assert expected_in(tokenizer, trace, 0, edges[-1], Expected(edges).typed(tokenizer, trace)).edges == edges


@given(corpus=small_corpus, word=st.text("aab<é", min_size=1, max_size=8), preset=presets, data=st.data())
def test_verdicts_are_true_and_every_remedy_gives_the_split(corpus, word, preset, data):
    project = trained(f"{corpus} {word[1:]}", preset, merges=14, min_count=1)
    count = len(trace_of(project.tokenizer, word).symbols)
    cuts = data.draw(st.sets(st.integers(0, count), max_size=3))
    check_why_not(project, word, sorted(cuts | {0, count}), data.draw(st.integers(0, 20)))


@pytest.mark.parametrize("family", [name for name, family in FAMILIES.items() if family[0] == "BPE"])
def test_the_same_in_every_family(family):
    project, offered = Project.of(family, read(family_json(family))), 0
    for number, word in enumerate(sample_text("library").split()[:25]):
        count = len(trace_of(project.tokenizer, word).symbols)
        offered += check_why_not(project, word, sorted({0, number % count, count}), 10**6)
    assert offered > 10


def test_contexts_part_at_the_first_merge_that_they_do_not_share():
    tokenizer = by_hand_project(r"a+f, ·+c, c+af, \xc3+\xa9, caf+é").tokenizer
    found = {each.title: each for each in finish(contexts_of(tokenizer, "café,".encode()))}
    assert {title: each.parts_at for title, each in found.items()} == {
        "As in your text": None,
        "After a space": 2,
        "Capitalised": 3,
        "In capitals": 1,
        "Before a full stop": None,
        "In quotes": None,
        "Decomposed (NFD)": 4,
    }
    assert (found["After a space"].fires_here, found["In capitals"].fires_here) == (True, False)
    assert (found["As in your text"].whole_from, found["After a space"].whole_from) == (5, None)


def test_the_story_of_ing():
    project = five_words()
    told = story(project, project.tokenizer.id_made_at(2))
    pieces, career = project.stats.pieces.pieces, told.career
    assert [(pieces[voter.piece], voter.votes) for voter in career.voters] == [
        (b"singing", 20),
        (b"talking", 2),
    ]
    assert (career.votes, career.rivals[0].count, career.takers) == (22, 21, ((6, 12),))
    assert career.frequencies.tolist() == [0, 0, 22, 22, 22, 22, 10]
    assert [project.tokenizer.token(leaf).text for leaf in told.tree.leaves] == ["i", "n", "g"]
    assert (told.uses.tolist(), told.descendants) == ([6], 1)


@given(corpus=small_corpus, preset=presets, merges=st.integers(0, 10), data=st.data())
def test_a_story_and_the_census_equal_a_brute_force_count(corpus, preset, merges, data):
    project = trained(corpus, preset, merges=merges, min_count=1)
    tokenizer, states = project.tokenizer, [brute_force.words_of(project)]
    for rule in brute_force.rules_of(tokenizer):
        states.append({brute_force.joined(word, rule): count for word, count in states[-1].items()})
    form = data.draw(st.sampled_from(sorted({token for state in states for word in state for token in word})))
    told = story(project, tokenizer.forms.id_of(form))
    expected = [sum(word.count(form) * count for word, count in state.items()) for state in states]
    assert told.career.frequencies.tolist() == expected
    assert told.career.votes == (project.training.counts[told.step - 1] if told.step else expected[0])
    assert b"".join(map(tokenizer.form_of, told.tree.leaves)) == form
    counted = census(project)
    assert counted.frequencies[told.token] == expected[-1]
    assert counted.traits[Trait.STEPPING_STONE][told.token] == (
        told.step and expected[-1] <= max(expected) / 10
    )


def test_sightings_are_lines_where_the_token_is_really_made():
    project = by_hand_project("a+b, b+c", "ab\nab\nab\nabc\n\nso bc\nbc")
    seen = finish(corpus_lines(story(project, 257), project.corpus)).sightings
    assert [(each.file, each.line, each.before, each.token) for each in seen] == [
        ("test", 6, b"so ", b"bc"),
        ("test", 7, b"", b"bc"),
    ]


def test_the_vocabulary_is_searched_sorted_and_filtered():
    project = by_hand_project(r"1+2, ·+·, \xd1+\x8f, я+я, \xe4+\xb8, e+·", "12 12 яя   ")
    counted, tokenizer = census(project), project.tokenizer

    def found(query="", trait=None, script=None, order=None):
        ids = finish(counted.find(query, trait, script, order, order is not None))
        return [tokenizer.token(token).text for token in ids if token >= 256 or query]

    assert found(script="Cyrillic", order=Order.LENGTH) == ["яя", "я"]
    assert {trait: found(trait=trait) for trait in Trait if trait is not Trait.NEW} == {
        Trait.DIGITS: ["12"],
        Trait.WHITESPACE: ["  "],
        Trait.PARTIAL: [r"\xe4\xb8"],
        Trait.SPECIAL: [],
        Trait.UNREACHABLE: ["e "],
        Trait.UNUSED: ["я", r"\xe4\xb8", "e "],
        Trait.STEPPING_STONE: ["я"],
    }
    assert Trait.NEW not in counted.traits  # That needs the fork's original, which this census was not given.
    assert found("12") == ["-", "12"]
    assert found("id 256") == found("#1") == found(r"/^\d\d$/") == ["12"]
    assert found("/·$/", order=Order.STEP) == ["e ", "  ", " "]
    assert found(order=Order.FREQUENCY)[0] == "12"
    with pytest.raises(UserError, match="not a valid regular expression"):
        found("/(/")


def test_the_costs_of_ram_and_rams():
    tokenizer = by_hand_project("a+m, r+a, ra+m").tokenizer
    costs = finish(costs_of(tokenizer, trace_of(tokenizer, "ram\nrams\nram"), 3))
    assert (costs.floor.tokens, costs.vocabulary.tokens, costs.order.tokens) == (5, 1, 3)
    assert [(word.cost, word.occurrences, word.shortest[0]) for word in costs.order.words] == [
        (2, 2, 258),
        (1, 1, 258),
    ]


def check_costs(tokenizer, text, step):
    trace = trace_of(tokenizer, text)
    costs = finish(costs_of(tokenizer, trace, step))
    assert costs.total == len(tokenizer.encode(text, step=step))
    assert costs.floor.tokens == (trace.closes == PIECE_EDGE).sum()
    assert min(costs.vocabulary.tokens, costs.order.tokens) >= 0
    return costs, trace


@given(corpus=small_corpus, text=small_corpus, preset=presets, step=st.integers(0, 12))
def test_costs_add_up_and_the_shortest_split_is_the_shortest(corpus, text, preset, step):
    tokenizer = trained(corpus, preset, merges=12, min_count=1).tokenizer
    costs, trace = check_costs(tokenizer, text, step := min(step, tokenizer.last_step))
    known = set(map(b"".join, brute_force.rules_of(tokenizer)[:step]))
    forms = [tokenizer.form_of(each) if tokenizer.joinable[each] else b"?" for each in trace.symbols]
    shortest = 0
    for first, stop in pairwise([*np.flatnonzero(trace.closes == PIECE_EDGE), len(forms)]):
        fewest = {first: 0}
        for end in range(first + 1, stop + 1):
            fits = (start for start in fewest if start == end - 1 or b"".join(forms[start:end]) in known)
            fewest[end] = 1 + min(fewest[start] for start in fits)
        shortest += fewest[stop]
    assert costs.floor.tokens + costs.vocabulary.tokens == shortest


@pytest.mark.parametrize("family", FAMILIES)
def test_costs_and_the_census_in_every_family(family):
    tokenizer = read(family_json(family))
    for text in ("", sample_text("library")[:500] + " 鮭 🦊"):
        check_costs(tokenizer, text, tokenizer.last_step)
    unreachable = census(Project.of(family, tokenizer)).traits[Trait.UNREACHABLE]
    assert not unreachable[tokenizer.encode(sample_text("library")[:500])].any()


def test_the_workbench_names_the_alternative_of_each_piece():
    cutting = finish(cutting_of("gpt4", "I'LL pay 12345 "))
    assert [piece.text for piece in cutting.pieces] == ["I", "'LL", " pay", " ", "123", "45", " "]
    assert [piece.alternative for piece in cutting.pieces] == [1, 0, 1, 7, 2, 2, 4]
    assert [each.alternative for each in finish(cutting_of(r"\d|[a|]+", "a|-1")).pieces] == [1, None, 0]


@pytest.mark.parametrize("family", ["llama2", "mistral", "roberta", "t5"])
def test_contexts_where_a_space_is_put_before_every_text(family):
    tokenizer = read(family_json(family))
    own, bracketed, *_ = finish(contexts_of(tokenizer, b" keeper"))
    before, whole = (trace_of(tokenizer, text).symbols.tolist() for text in ("the", "the keeper"))
    assert before + own.trace.symbols.tolist() == whole
    assert bracketed.title == "After a bracket"


def test_costs_list_the_words_of_a_text_that_is_one_piece():
    tokenizer = trained(" ab ab", "bytes", merges=2).tokenizer
    costs, _ = check_costs(tokenizer, " ab ab abc", 2)
    assert (costs.floor.tokens, costs.vocabulary.tokens, costs.inner_words) == (1, 3, 2)
    assert [(word.cost, word.offset) for word in costs.vocabulary.words] == [(1, 6)]
