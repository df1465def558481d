"""Takes the compression and the archives off a file, which it tells by their first bytes."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEAD_BYTES = 1 << 16
MAX_EXPANSION = 500  # times a file's own size; text shrinks to a third, and logs to a hundredth
ALWAYS_UNPACKED = 128 << 20
MAX_LAYERS = 4
_COMPRESSED: dict[bytes | tuple[bytes, ...], Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    tuple(
        b"BZh%d%b" % (level, block) for level in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P")
    ): bz2.open,
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): lambda stream: zstd.open(
        stream, options={zstd.DecompressionParameter.window_log_max: 31}
    ),
}
_SUFFIXES = (".gz", ".xz", ".bz2", ".zst", ".zstd")
# Zips that are not archives of files, by a member that each has.
_ZIPPED = {
    "word/document.xml": "a Word document",
    "xl/workbook.xml": "an Excel workbook. Save it as CSV",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "META-INF/manifest.xml": "an OpenDocument file",
    "META-INF/container.xml": "an EPUB book",
    "text.txt manifest.json": "a BPE Explorer project. Open it by itself",
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, tarfile.TarError)


class NotText(UserError):
    """Among other files, such a one is skipped."""

    def __init__(self, name: str, what: str) -> None:
        super().__init__(f"{name} is {what}.")
        self.skipped = f"{name}: {what}"


class Stream(io.RawIOBase):
    """Its first bytes can be looked at before it is read, even if it is a pipe."""

    def __init__(self, name: str, inner: IO[bytes], count: Callable[[int], None], layers: int = 0) -> None:
        self.name, self.layers, self.inner, self._count = name, layers, inner, count
        self.size_read = 0
        self.head = self._ahead = self._read(HEAD_BYTES)

    @property
    def suffix(self) -> str:
        name = self.name.lower().rpartition("/")[2]
        name = name.rpartition(".")[0] if name.endswith(_SUFFIXES) else name
        return "." + name.rpartition(".")[2] if "." in name else ""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._ahead = self._ahead[: len(buffer)] or self._read(len(buffer)), self._ahead[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)

    def chunks(self) -> Iterator[bytes]:
        yield self._ahead
        yield from iter(lambda: self._read(STRIDE), b"")

    def copy_to(self, spool: IO[bytes]) -> Iterator[None]:
        for chunk in self.chunks():
            spool.write(chunk)
            yield None

    def _read(self, size: int) -> bytes:
        with _naming_damage(self.name, is_packed=self.layers > 0):
            data = self.inner.read(size)
        self._count(len(data))
        self.size_read += len(data)
        return data


@dataclass
class Unpacker:
    """For one file. It keeps count, so that a small file cannot unpack without end."""

    name: str
    size: int  # 0 if that is not known
    is_wanted: Callable[[str, str], bool]  # a member, by its full name and its name in the archive
    packed: int = 0
    unpacked: int = 0

    def streams(self, opened: IO[bytes]) -> Iterator[Stream | NotText | None]:
        """Each is open until the next is asked for. None is a chance to pause."""
        return self._within(Stream(self.name, opened, self._count_packed))

    def _within(self, stream: Stream) -> Iterator[Stream | NotText | None]:
        opener = next(
            (opener for magic, opener in _COMPRESSED.items() if stream.head.startswith(magic)), None
        )
        is_zip, is_tar = stream.head.startswith((b"PK\3\4", b"PK\5\6")), stream.head[257:262] == b"ustar"
        if not opener and not is_zip and not (is_tar and 0 in stream.head[:257]):
            yield stream
        elif stream.layers >= MAX_LAYERS:
            raise UserError(f"{stream.name} is packed more than {MAX_LAYERS} layers deep.")
        elif opener:
            yield from self._unpacked(stream, stream.name, opener(io.BufferedReader(stream)))
        else:
            with _naming_damage(stream.name, is_packed=True):
                yield from self._zipped(stream) if is_zip else self._tarred(stream)

    def _unpacked(self, outer: Stream, name: str, opened: IO[bytes]) -> Iterator[Stream | NotText | None]:
        with opened:
            yield from self._within(Stream(name, opened, self._count_unpacked, outer.layers + 1))

    def _zipped(self, stream: Stream) -> Iterator[Stream | NotText | None]:
        with tempfile.TemporaryFile() as spool:
            # A zip's index is at its end.
            can_seek = not stream.layers and stream.inner.seekable()
            yield from () if can_seek else stream.copy_to(spool)
            archive = zipfile.ZipFile(stream.inner if can_seek else spool)
            names = set(archive.namelist())
            if kind := next((kind for marks, kind in _ZIPPED.items() if names >= set(marks.split())), None):
                yield NotText(
                    stream.name, kind if "." in kind else f"{kind}, not plain text. Save its text first"
                )
                return
            for member in sorted(archive.infolist(), key=lambda member: member.filename.split("/")):
                name = f"{stream.name}/{member.filename}"
                if member.flag_bits & 1:
                    yield NotText(name, "encrypted")
                elif not member.is_dir() and self.is_wanted(name, member.filename):
                    yield from self._unpacked(stream, name, archive.open(member))
                yield None

    def _tarred(self, stream: Stream) -> Iterator[Stream | NotText | None]:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                name, opened = (
                    f"{stream.name}/{member.name}",
                    archive.extractfile(member) if member.isfile() else None,
                )
                if opened and self.is_wanted(name, member.name):
                    yield from self._unpacked(stream, name, opened)
                yield None

    def _count_packed(self, size: int) -> None:
        self.packed += size

    def _count_unpacked(self, size: int) -> None:
        self.unpacked += size
        if self.unpacked > max(ALWAYS_UNPACKED, MAX_EXPANSION * max(self.size, self.packed)):
            raise UserError(
                f"{self.name} unpacks to over {MAX_EXPANSION} times its size, which real text does not. "
                "If you trust it, unpack it first."
            )


@contextmanager
def _naming_damage(name: str, is_packed: bool) -> Iterator[None]:
    damaged = UserError(f"{name} is a compressed file that is damaged or cut short.")
    try:
        yield
    except _DAMAGE:
        raise damaged from None
    except NotImplementedError as error:
        raise UserError(f"Cannot unpack {name}: {error}.") from None
    except OSError as error:  # gzip and bzip2 report damage as one of these, with no number
        raise (
            damaged if is_packed and not error.errno else UserError(f"Cannot read {name}: {error.strerror}.")
        ) from None
