"""Words how far the reading of a corpus has come."""

from bpe_explorer.core.base.job import Progress
from bpe_explorer.core.tokens.display import byte_size

_SECONDS_BEFORE_AN_ESTIMATE = 0.5
_MOST_SECONDS_SHOWN = 90  # a longer time is shown in minutes


def reading_progress(done: int, total: int, seconds_spent: float) -> Progress:
    """Describe how many of the bytes have been read, and how long the rest will take."""
    detail = f"{byte_size(done)} of {byte_size(total)}"
    if seconds_spent > _SECONDS_BEFORE_AN_ESTIMATE:
        seconds_left = seconds_spent * (total - done) / done
        # No-break spaces keep the estimate on one line.
        if seconds_left > _MOST_SECONDS_SHOWN:
            detail += f", about\xa0{seconds_left / 60:.0f}\xa0minutes\xa0left"
        else:
            detail += f", about\xa0{max(1, seconds_left):.0f}\xa0s\xa0left"
    return Progress("Reading", done / total, detail=detail)
