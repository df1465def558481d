"""Measures a corpus as the editor measures a text, so that bytes per token means the same everywhere.

The counted pieces are not enough for that. They lack the whitespace that a preset drops, whatever a
normaliser removes, and the special tokens.
"""

from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.training.corpus_stats import CorpusStats
from bpe_explorer.corpus.corpus import Corpus


def text_bytes(corpus: Corpus, stats: CorpusStats) -> int:
    """Return the size of the text that the corpus stands for, with every weight and count multiplied out."""
    size = stats.cut.size if corpus.weighted_size is None else corpus.weighted_size
    recipe = stats.tokenizer.recipe
    if corpus.is_count_table and recipe and recipe.pre_tokenizer.drops_whitespace:
        # In a text, a space would follow each word. Under the other presets, a word holds its own space.
        size += stats.pieces.total
    return size


def text_tokens(corpus: Corpus, stats: CorpusStats) -> Ints:
    """Return that text's number of tokens at each step, with its special tokens."""
    return stats.totals + corpus.special_count
