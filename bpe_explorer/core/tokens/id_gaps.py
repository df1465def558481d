"""Words the warning that a vocabulary's ids have gaps, which matters to whoever sizes a model by it."""

import numpy as np

from bpe_explorer.core.tokens.vocabulary import Vocabulary


def remark_on_gaps(vocabulary: Vocabulary) -> str | None:
    """Say how many rows an embedding table needs, or return None if that is the number of tokens."""
    ids = np.flatnonzero(vocabulary.is_token)
    highest_id = int(ids.max(initial=-1))
    if highest_id < len(ids):
        return None
    return (
        f"The ids have gaps: there are {len(ids):,} tokens, and the highest id is {highest_id:,}. "
        f"So an embedding table needs {highest_id + 1:,} rows."
    )
