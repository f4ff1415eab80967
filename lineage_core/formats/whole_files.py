"""Writing a file so that a failure leaves its earlier content whole."""

from __future__ import annotations

import errno
import os
import secrets
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """As `write_pieces`, for content that is all in memory."""
    write_pieces(path, [data])


def write_pieces(path: Path, pieces: Iterable[bytes]) -> None:
    """Write a new file beside `path`, and rename it into place. Raises `OSError`.

    A symbolic link stays one, and the file that it leads to keeps its permissions. A device or a pipe is written to.
    """
    if is_stream(path):
        # Appending leaves alone what `>> log` has put behind /dev/stdout.
        with path.open("ab") as stream:
            stream.writelines(pieces)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".lineage-{secrets.token_hex(6)}.tmp")
    try:
        _write_draft(draft, pieces, target)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe or an open descriptor, none of which can be replaced."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    return not stat.S_ISREG(mode) or _leads_to_a_descriptor(path)


def _leads_to_a_descriptor(path: Path) -> bool:
    """`/dev/stdout` and `/dev/fd/3` look like regular files when the shell has opened one for them."""
    while True:
        folder = path.parent.resolve()
        if folder.name == "fd" and folder.parts[1] in ("dev", "proc"):
            return True
        if not path.is_symlink():
            return False
        path = folder / path.readlink()


def _write_draft(draft: Path, pieces: Iterable[bytes], target: Path) -> None:
    earlier = target.stat() if target.exists() else None
    # A rename asks only the folder's permission, but a read-only file is meant to stay as it is.
    if earlier and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    draft.touch(0o600 if earlier else 0o666, exist_ok=False)
    with draft.open("wb") as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())
    if earlier:
        _keep_owner(draft, earlier)
        draft.chmod(stat.S_IMODE(earlier.st_mode))


def _keep_owner(draft: Path, earlier: os.stat_result) -> None:
    """As far as this user may: the group can often be kept where the owner cannot. Windows has neither."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, -1, earlier.st_gid)
            os.chown(draft, earlier.st_uid, -1)
