"""Reads the orderings that the protocols depend on from the recorder's and the reader's source.

So a change that weakens one of them fails the check, and one that rewrites it needs a look here.
"""

import re
from pathlib import Path

from checker import RELAXED, SEQ_CST

ROOT = Path(__file__).resolve().parents[4]


def body(path, function):
    text = (ROOT / path).read_text()
    return re.search(rf"\b{function}\([^;{{]*\)\n\{{.*?\n\}}", text, re.DOTALL)[0]


def order(path, function, access):
    """The order of the statement that has `access`. One that names none is seq_cst."""
    statement = re.search(rf"{access}[^;]*;", body(path, function))[0]
    named = re.search(r"memory_order_(\w+)", statement)
    return named[1] if named else SEQ_CST


def fence_order(path, function):
    text = body(path, function)
    if "gt_fence_for_readers();" in text:
        text = body("trace/write/pool.h", "gt_fence_for_readers")
    found = re.search(r"atomic_thread_fence\(memory_order_(\w+)", text)
    return found[1] if found else RELAXED


def read_orderings():
    put, gather = "trace/write/put", "trace/write/gather.c"
    live, memo = "trace/read/live_buffers.c", "preload/stack/memo.c"
    counter = body("trace/write/arch/aarch64/arch.h", "gt_arch_read_counter")
    return {
        "publish": order(f"{put}.c", "publish", "buffer->state"),
        "publish_leased": order(f"{put}.h", "gt_leased_put", "buffer->state"),
        "gather": order(gather, "gt_gather_chunk", r"\(i\)->state"),
        "free": order("trace/write/pool.c", "gt_pool_free", "is_taken"),
        "obeys_horizon": "tick - horizon" in body(gather, "add_items"),
        "awaits_step": "while (" in counter,
        "before_reuse": fence_order("trace/write/pool.c", "gt_pool_take"),
        "before_progress": fence_order(gather, "announce_progress"),
        "between_readings": fence_order(live, "read_in_order"),
        "header_readings": body(live, "read_steady_header").count("read_in_order("),
        "index_only_rises": "progress_index++" in body(gather, "gt_gather_commit"),
        "memo_store": order(memo, "store_run", r"store\[start \+ i\]"),
        "memo_load": order(memo, "load", r"store\[place\]"),
    }
