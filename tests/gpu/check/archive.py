"""Packs a run's logs, programs and traces into one file small enough to carry back."""

import io
import tarfile
import zlib
from pathlib import Path

LIMIT_BYTES = 15 << 20
ENTRY_BYTES = 200  # a packed header, and the name in the list of what was left out


def pack(folder: Path, archive: Path) -> int:
    """Takes the smallest files first, and returns how many did not fit."""
    files = sorted(
        (path for path in folder.rglob("*") if path.is_file()),
        key=lambda path: path.stat().st_size,
    )
    left_out = []
    with (
        archive.open("wb") as raw,
        tarfile.open(fileobj=raw, mode="w:gz", compresslevel=1) as tar,
    ):
        room = LIMIT_BYTES - ENTRY_BYTES * len(files)
        for path in files:
            name = str(path.relative_to(folder.parent))
            if raw.tell() + packed_bound(path) <= room:
                tar.add(path, name)
            else:
                left_out.append(name)
        listing = "".join(f"{name}\n" for name in left_out).encode()
        entry = tarfile.TarInfo(f"{folder.name}/left-out.txt")
        entry.size = len(listing)
        tar.addfile(entry, io.BytesIO(listing))
    return len(left_out)


def packed_bound(path: Path) -> int:
    """A killed run's live file is large and mostly zeros, and its trace needs it."""
    if path.suffix == ".live":
        return len(zlib.compress(path.read_bytes(), 1))
    return path.stat().st_size
