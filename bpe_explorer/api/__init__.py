"""The library: a small, stable face on the jobs that the commands and the window run."""

from bpe_explorer.api.making import load, train
from bpe_explorer.api.records import Boundary, Merge, PlacedToken, Token
from bpe_explorer.api.results import Explanation, Split
from bpe_explorer.api.tokenizer import Tokenizer

__all__ = ["Boundary", "Explanation", "Merge", "PlacedToken", "Split", "Token", "Tokenizer", "load", "train"]
