"""The rows of a Parquet file."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import count

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.records import FieldPath, Record
from bpe_explorer.corpus.unpacking import Stream

PARQUET_MAGIC = b"PAR1"
_BATCH = 256


def parquet_records(stream: Stream, chosen: Callable[[], FieldPath | None]) -> Iterator[Record]:
    """Every column, until a field is `chosen`; from then on only that one."""
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise UserError(
            f"{stream.name} is a Parquet file, which needs pyarrow. "
            f"Install it with: {sys.executable} -m pip install pyarrow"
        ) from None
    with tempfile.TemporaryFile() as spool:
        # Its index is at its end.
        if not (can_seek := not stream.layers and stream.inner.seekable()):
            spool.writelines(stream.chunks())
        try:
            table, numbers = (
                parquet.ParquetFile(stream.inner if can_seek else spool, buffer_size=1 << 20),
                count(1),
            )
            for batch in table.iter_batches(_BATCH, use_threads=False):
                rows = (batch.select(field[:1]) if (field := chosen()) else batch).to_pylist()
                yield from (Record(next(numbers), row) for row in rows)
        except (pyarrow.ArrowException, OSError, ValueError):
            raise UserError(f"{stream.name} is a Parquet file that is damaged or cut short.") from None
