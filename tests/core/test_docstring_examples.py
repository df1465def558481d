"""The examples in the docstrings of the program's foundations are true."""

import doctest

import pytest

from bpe_explorer.analysis import ranking, sentence
from bpe_explorer.core import trace
from bpe_explorer.core.base import byte_spelling, job, lexicon, packed, piece_counts, utf8
from bpe_explorer.core.pipeline import (
    clusters,
    cutters,
    decoders,
    finders,
    old_unicode,
    patterns,
    pieces,
    pipeline,
    pre_tokenizer,
    rewriters,
    splitters,
    streaming,
)
from bpe_explorer.core.reference import plain_other_models
from bpe_explorer.core.tokens import display, forms, speller, vocabulary

MODULES = [
    *(byte_spelling, job, lexicon, packed, piece_counts, utf8),
    *(clusters, cutters, decoders, finders, old_unicode, patterns, pieces, pipeline),
    *(pre_tokenizer, rewriters, splitters, streaming),
    *(display, forms, speller, vocabulary),
    *(trace, plain_other_models),
    *(ranking, sentence),
]


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_examples_give_what_they_show(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > 0
    assert failed == 0
