"""BPE as a student writes it, with one of the usual mistakes planted on request. It uses none of our code."""

from collections import Counter
from itertools import pairwise

import regex

GPT2 = r"""'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"""
SPECIAL = "<|end|>"


def words_in(text, style, mistake):
    """The style "bytes" is GPT-2's, and "classic" is Sennrich's, with a separate </w>."""
    words = Counter()
    for document in [text] if mistake == "specials" else text.split(SPECIAL):
        if mistake == "no-pre-tokenizer":
            pieces = [document]
        else:
            pieces = regex.findall(GPT2, document) if style == "bytes" else document.split()
        for piece in pieces:
            if style == "bytes":
                words[tuple(bytes([byte]) for byte in piece.encode())] += 1
            elif mistake in ("marker", "no-pre-tokenizer"):
                words[tuple(piece)] += 1
            elif mistake == "joined-marker":
                words[(*piece[:-1], piece[-1] + "</w>")] += 1
            else:
                words[(*piece, "</w>")] += 1
    return words


def count(words, mistake):
    counts = Counter()
    for word, occurrences in words.items():
        last_counted = None
        if mistake == "once-per-word":
            counts.update(dict.fromkeys(pairwise(word), occurrences))
            continue
        for place, pair in enumerate(pairwise(word)):
            if mistake == "overlaps" and last_counted == (place - 1, pair):
                continue
            last_counted = (place, pair)
            counts[pair] += 1 if mistake == "unweighted" else occurrences
    return counts


def replaced(word, pair, mistake=None):
    if mistake == "text-replacement":
        return tuple(" ".join(word).replace(" ".join(pair), "".join(pair)).split())
    tokens = []
    place = 0
    while place < len(word):
        if word[place : place + 2] == pair:
            tokens.append(pair[0] + pair[1])
            place += 2
            if mistake == "first-place-only":
                return (*tokens, *word[place:])
        else:
            tokens.append(word[place])
            place += 1
    return tuple(tokens)


def train(text, style, ties, merges, mistake=None):
    """Ties go to the "first-seen" pair, the "last-seen", or the greatest, which is "lexicographic"."""
    words = words_in(text, style, mistake)
    counts = count(words, mistake)
    learned = []
    while counts and len(learned) < merges:
        best = max(counts.values())
        leaders = [pair for pair in counts if counts[pair] == best]
        pair = {"first-seen": leaders[0], "last-seen": leaders[-1], "lexicographic": max(leaders)}[ties]
        learned.append(pair)
        words = {replaced(word, pair, mistake): occurrences for word, occurrences in words.items()}
        fresh = count(words, mistake)
        if mistake == "counted-once":
            del counts[pair]
        elif mistake == "counted-once-while-present":
            counts = {old: counts[old] for old in counts if old in fresh}
        elif mistake == "never-lowered":
            counts |= {new: fresh[new] for new in fresh if pair[0] + pair[1] in new}
            del counts[pair]
        else:
            counts = fresh
    return learned
