"""Writes the fuzzer's first inputs to a folder: random programs, in the encoding of items.c.

From nothing, the fuzzer would take minutes to find a tensor in a segment, or a handle that is mapped.
"""

import random
import sys
from pathlib import Path

# Numbers from trace/format/event.h: each type of event, with the kinds that suit it.
KINDS_BY_TYPE = {
    1: (1, 1, 2, 3, 4, 5, 6, 6, 7, 9, 9, 9),
    2: (1, 3, 5, 6, 7, 9),
    3: (10, 11, 13, 14, 15, 16),
    4: (10, 11, 14, 16),
    5: (6, 10),
    6: (10,),
    7: (10,),
    8: (6, 6, 7),
    9: (6, 7),
    10: (5,),
    11: (5,),
    12: (14,),
    13: (0, 14),
    14: (15,),
    15: (9,),
    0xE4: (0,),  # a range starts
    0xE5: (0,),  # a range ends
    0xE7: (9,),  # a pool takes a segment
}
TYPES = [*KINDS_BY_TYPE, 1, 1, 1, 1, 2, 3, 8, 13, 0xE4]
RECORDS = [*range(0x71, 0x79), *range(0xF0, 0xFC)]
REPEAT, FORGE_MANY_NUMBERS = 0x7F, 12
FLAGS = (
    *(b"\x02", b"\x04", b"\x08", b"\x10", b"\x40"),
    *(b"\x80\x02", b"\x80\x08", b"\x80\x80\x01"),
)
PARENT, FLAGGED, DEVICE, THREAD, NAMED, RESULT, LATER = 1, 4, 8, 16, 32, 64, 128


def small(count: int, limit: int = 5) -> bytes:
    return bytes(random.randrange(limit) for _ in range(count))


def event() -> bytes:
    code = random.choice(TYPES)
    optional = (
        (PARENT, 1.0, small(1)),
        (FLAGGED, 0.3, random.choice(FLAGS)),
        (DEVICE, 0.2, small(1, 2)),
        (THREAD, 0.6, small(2, 3)),
        (NAMED, 0.8, small(1)),
        (RESULT, 0.1, small(1, 3)),
        (LATER, 0.8, bytes([random.randrange(0xA0, 0xAC)])),
    )
    fields = {bit: data for bit, odds, data in optional if random.random() < odds}
    head = bytes([code, random.choice(KINDS_BY_TYPE[code]), *small(2), sum(fields)])
    return head + b"".join(fields.values())


def item() -> bytes:
    choice = random.random()
    if choice < 0.2:
        return bytes([random.choice(RECORDS), 8, *small(8), 4, *small(4, 3)])
    if choice < 0.22:
        return bytes([REPEAT, random.randrange(48), *small(1)])
    return event()


def plan(is_forged: bool) -> bytes:
    """The steps of checkpointed.c: two chunks with a checkpoint between, then a write or a roll."""
    steps = bytes([0, random.randrange(5, 60), 0, random.randrange(10)])
    if is_forged:
        steps += bytes([FORGE_MANY_NUMBERS, *small(2, 128)])
    steps += random.choice((b"\x02", b"\x03"))
    return bytes([len(steps)]) + steps


def slot() -> bytes:
    """An event or a bookmark, or else a record of two fields, which may claim to be long."""
    if random.random() < 0.7:
        return bytes(
            [random.choice((1, 1, 1, 2, 3, 5)), *small(2), *small(2, 11), 64, 1]
        )
    size = random.choice((b"\x04", b"\x04", b"\x05", b"\x80\x20"))
    code = random.choice((b"\x02", b"\x09", b"\x86\x01"))
    return (
        b"\x04" + size + small(1) + bytes([len(code) + 3]) + code + b"\x02" + small(2)
    )


def buffers() -> bytes:
    """A live file of format 2, in the encoding of live_files.c."""
    live = small(6, 2) + bytes([0, random.choice((0, 0xA5)), 0])
    for number in range(3):
        count = random.randrange(8)
        live += bytes([number, 0, *small(2), count, 0])
        live += b"".join(slot() for _ in range(count))
    return live


def main() -> None:
    random.seed(0)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for word in ("Columns", "Names", "Live", "Items"):
        (folder / word).write_text(word)
    for number in range(32):
        (folder / f"buffers-{number}").write_bytes(b"B" + buffers())
    for choice in range(256):
        heads = (b"P", b"R" + small(2, 60), b"K" + plan(False), b"K" + plan(True))
        for i, head in enumerate(heads):
            items = b"".join(item() for _ in range(random.randrange(10, 80)))
            (folder / f"seed-{choice}-{i}").write_bytes(head + items + bytes([choice]))


if __name__ == "__main__":
    main()
