"""Replaces files whole or not at all, so that a crash or a full disk never leaves half of one."""

import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bpe_explorer.core.base.errors import UserError

_ANY_WRITE_PERMISSION = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Give a stream to a hidden file beside `path`, which takes its place if the block succeeds."""
    check_replaceable(path)
    target = _real_file(path)
    with _blaming(path), _hidden_name_beside(target) as scratch:
        with _new_file_like(target, scratch) as stream:
            yield stream
        scratch.replace(target)


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write several files that belong together. If one of them fails, all stay as they were."""
    with ExitStack() as hidden_names:
        new_versions = {}
        old_versions = {}
        for path, data in files.items():
            check_replaceable(path)
            target = _real_file(path)
            with _blaming(path):
                new_versions[path] = hidden_names.enter_context(_hidden_name_beside(target))
                with _new_file_like(target, new_versions[path]) as stream:
                    stream.write(data)
                if target.exists():
                    old_versions[path] = hidden_names.enter_context(_hidden_name_beside(target))
                    _duplicate(target, old_versions[path])
        _put_in_place(new_versions, old_versions)


def check_replaceable(path: Path) -> None:
    """Refuse a read-only file, a pipe or a device. Moving a new file over one of those would destroy it."""
    with _blaming(path):
        try:
            mode = path.stat().st_mode
        except FileNotFoundError:
            return
    if stat.S_ISDIR(mode):
        return  # An export may go into a folder, and no file can be moved over one.
    if not stat.S_ISREG(mode):
        raise UserError(f"Cannot write {path}: it is a pipe, a device or a socket. Name an ordinary file.")
    # The system lets an administrator write to any file, so the mode is looked at too.
    if not mode & _ANY_WRITE_PERMISSION or not os.access(path, os.W_OK):
        raise UserError(f"Cannot write {path}: it is read-only. Choose another name, or make it writable.")


def _put_in_place(new_versions: dict[Path, Path], old_versions: dict[Path, Path]) -> None:
    """Move each new version to its path. If that fails or is interrupted, bring the old versions back."""
    try:
        for path, new_version in new_versions.items():
            with _blaming(path):
                new_version.replace(_real_file(path))
    except BaseException:
        for path, new_version in new_versions.items():
            with suppress(OSError):
                if new_version.exists():  # It was not moved.
                    continue
                if path in old_versions:
                    old_versions[path].replace(_real_file(path))
                else:
                    _real_file(path).unlink()
        raise


def _real_file(path: Path) -> Path:
    """Return the file that a link leads to, so that the link stays a link."""
    return Path(os.path.realpath(path))


def _duplicate(file: Path, second_name: Path) -> None:
    try:
        second_name.hardlink_to(file)
    except OSError:  # Some disks, such as most memory sticks, have no hard links.
        shutil.copy2(file, second_name)


@contextmanager
def _hidden_name_beside(target: Path) -> Iterator[Path]:
    """Give an unused name in the target's folder. Any file that has it after the block is removed."""
    scratch = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        yield scratch
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def _new_file_like(target: Path, scratch: Path) -> Iterator[BinaryIO]:
    """Give a stream to `scratch`. After the block, that is on the disk and has the target's permissions."""
    with scratch.open("xb") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())
    with suppress(FileNotFoundError):
        shutil.copymode(target, scratch)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from None
