#!/usr/bin/env python3
"""Copies the dynamic loader, and makes its data end just before a boundary of 64 KiB.

The loader uses the rest of its last page as a heap. The kernel maps that page whole, but qemu maps
only 4 KiB of it, even when it tells the program that pages have 64 KiB.

    pad_loader.py SOURCE COPY
"""

import struct
import sys
from pathlib import Path

PT_LOAD, PF_W, PAGE_BYTES = 1, 2, 1 << 16
SEGMENT = struct.Struct("<II6Q")

image = bytearray(Path(sys.argv[1]).read_bytes())
start, count = struct.unpack_from("<32xQ16xH", image)
for at in range(start, start + count * SEGMENT.size, SEGMENT.size):
    kind, flags, _, address, _, _, size, _ = SEGMENT.unpack_from(image, at)
    if kind == PT_LOAD and flags & PF_W:
        struct.pack_into(
            "<Q", image, at + 40, size + -(address + size + 8) % PAGE_BYTES
        )
Path(sys.argv[2]).write_bytes(image)
