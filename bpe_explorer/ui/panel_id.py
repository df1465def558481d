"""The names of the window's panels. `window/panels.py` says where each one goes."""

from enum import StrEnum


class PanelId(StrEnum):
    """The values are the names by which lessons ask for panels. Teachers' files have them, so they stay."""

    STEPS = "steps"
    SETTINGS = "settings"
    WORDS = "words"

    TEXT = "text"
    IDS = "ids"
    CORPUS = "corpus"
    COMPARE = "compare"
    VOCABULARY = "vocabulary"

    STEP = "step"
    WHY = "why"
    WHY_NOT = "why_not"
    CONTEXTS = "contexts"
    STORY = "story"
    COSTS = "costs"
    PIPELINE = "pipeline"

    MERGES = "merges"
    NEXT_PAIRS = "next_pairs"
    CHART = "chart"
    WHAT_IF = "what_if"

    # These are the pages inside Compare, which `compare/page_list.py` lists.
    COMPARE_SPLITS = "Splits"
    COMPARE_MEASURES = "Measures"
    COMPARE_SIZE = "Size"
    COMPARE_VOCABULARIES = "Vocabularies"
    COMPARE_COST = "Cost"
    COMPARE_CHAT = "Chat"
