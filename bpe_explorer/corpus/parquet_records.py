"""Reads the rows of a Parquet file, as records."""

import sys
import tempfile
from collections.abc import Callable, Iterator

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.corpus.records import FieldPath, Record
from bpe_explorer.corpus.unpacking import Stream

_BATCH_ROWS = 256
_BUFFER_BYTES = 1 << 20


def is_parquet(head: bytes) -> bool:
    # Text could begin with these four letters too, but it has no NUL bytes.
    return head.startswith(b"PAR1") and b"\0" in head


def parquet_records(stream: Stream, chosen_field: Callable[[], FieldPath | None]) -> Iterator[Record]:
    """Yield each row, with its number in place of a line.

    The text field is chosen by looking at the first rows, so those have every column. Once
    `chosen_field` gives a field, only its column is turned into Python values, which saves time.
    """
    try:
        # pyarrow is an optional dependency.
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise UserError(
            f"{stream.name} is a Parquet file, which needs pyarrow. "
            f"Install it with: {sys.executable} -m pip install pyarrow"
        ) from None

    with tempfile.TemporaryFile() as copy:
        file = stream.seekable_file
        if file is None:
            # A Parquet file's index is at its end, so it is first copied to a file that can seek.
            copy.writelines(stream.chunks())
            file = copy
        try:
            table = parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES)
            row_number = 0
            for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
                field = chosen_field()
                if field:
                    column_name = field[0]
                    batch = batch.select([column_name])
                for row in batch.to_pylist():
                    row_number += 1
                    yield Record(row_number, row)
        except (pyarrow.ArrowException, OSError, ValueError):
            raise UserError(f"{stream.name} is a Parquet file that is damaged or cut short.") from None
