"""The lock-free protocols of docs/internals/ordering.md, each cut down to a few operations."""

from checker import (
    RELAXED,
    SEQ_CST,
    add,
    compare_and_swap,
    explore,
    fence,
    load,
    read,
    require,
    store,
    write,
)

BUSY, SLOT = 1, 2  # in a buffer's state
EMPTIED = 128


def merge_order(o):
    """A free and then, on another thread, an allocation at that address keep their order."""

    def tick():
        # The counter's barriers make a reading as good as a seq_cst operation. A slow counter may
        # not have moved by the next reading, unless we wait for it.
        return (yield add("counter", int(o["awaits_step"])))

    def put(buffer, order):
        yield write(f"tick {buffer}", (yield from tick()))
        yield store(f"state {buffer}", SLOT, order)

    def frees():
        yield from put(1, o["publish"])
        yield store("address is free", 1)

    def allocates():
        if (yield load("address is free")):
            yield from put(0, o["publish_leased"])

    def time_passes():
        yield add("counter", 1)

    def packs():
        packed = []
        for _ in range(2):
            horizon, ready = (yield from tick()), []
            for buffer in 1, 0:
                if buffer not in packed and (
                    yield load(f"state {buffer}", o["gather"])
                ):
                    ready.append(((yield read(f"tick {buffer}")), buffer))
            packed += [
                b for t, b in sorted(ready) if t < horizon or not o["obeys_horizon"]
            ]
            require(packed[:1] != [0], "the allocation was packed before the free")

    names = ["counter", "tick 0", "tick 1", "state 0", "state 1", "address is free"]
    return explore(names, [frees, allocates, packs, time_passes])


def taking_back(o):
    """The packer frees a buffer that its thread may enter again, and another thread takes it."""

    def owner():
        yield write("slot 0", "first")
        yield store("state", SLOT, o["publish"])
        if (yield compare_and_swap("state", SLOT, SLOT | BUSY)) != SLOT:
            return ["first"]
        yield write("slot 1", "second")
        yield store("state", 2 * SLOT, o["publish"])
        return ["first", "second"]

    def packs():
        state = yield load("state", o["gather"])
        packed = []
        for slot in range(state // SLOT):
            packed.append((yield read(f"slot {slot}")))
        if (
            state & BUSY
            or not packed
            or (yield compare_and_swap("state", state, EMPTIED)) != state
        ):
            return None
        yield add("is free", 1, o["free"])
        return packed

    def next_owner():
        if (yield compare_and_swap("is free", 1, 0)):
            require((yield add("state", BUSY)) == EMPTIED, "a buffer has two owners")
            yield write("slot 0", "third")

    def at_end(put, packed, _):
        require(packed in (None, put), "a buffer was freed with an item in it")

    return explore(
        ["state", "slot 0", "slot 1", "is free"], [owner, packs, next_owner], at_end
    )


def late_result(o):
    """A release that the packer takes in flight gets its result once, and keeps its buffer."""
    pending, settled, taken = 1, 2, 3

    def releases():
        yield store("slot", pending, RELAXED)
        yield store("state", SLOT, o["publish"])
        old = yield compare_and_swap("slot", pending, settled)
        require(old in (pending, taken), "a result went to a slot that had been reused")
        if old == taken:
            yield store("slot", settled)
        return old == taken

    def packs():
        if not (yield load("state", o["gather"])):
            return False
        slot = yield load("slot")
        require(slot, "a slot was packed before it was filled")
        is_taken = (
            slot == pending
            and (yield compare_and_swap("slot", pending, taken)) == pending
        )
        if not is_taken or (yield load("slot")) != taken:
            yield store("slot", 9, RELAXED)  # by the buffer's next owner
        return is_taken

    def at_end(has_late_record, is_taken):
        require(has_late_record == is_taken, "a result was lost, or given twice")

    return explore(["slot", "state"], [releases, packs], at_end)


def live_buffers(o):
    """Another process copies a buffer with plain loads, while it is filled, packed and reused."""

    def writes():
        yield store("slot", 1, RELAXED)
        yield store("state", SLOT, o["publish"])
        yield add("packed", 1)
        yield add("is free", 1, o["free"])

    def next_owner():
        if (yield compare_and_swap("is free", 1, 0)):
            yield fence(o["before_reuse"])
            yield store("slot", 2, RELAXED)

    def reads():
        copy = []
        for location in "state", "slot", "packed":
            yield fence(o["between_readings"])
            copy.append((yield load(location, RELAXED)))
        state, slot, packed = copy
        require(
            not state or packed or slot == 1, "a reader took another item for this one"
        )

    return explore(["slot", "state", "packed", "is free"], [writes, next_owner, reads])


def live_header(o):
    """The same reader copies the progress, of which the packer writes one half while the other holds."""

    def packs():
        for chunk in 1, 2:
            yield fence(o["before_progress"])
            yield store(f"positions {chunk % 2}", chunk, RELAXED)
            yield store(f"end {chunk % 2}", chunk)
            yield add("index", 1 if chunk % 2 or o["index_only_rises"] else -1)

    def reading(locations):
        yield fence(o["between_readings"])
        copy = {}
        for location in locations:
            copy[location] = yield load(location, RELAXED)
        return copy

    def reads():
        marks = ["index", "end 0", "end 1"]
        earlier = yield from reading(marks)
        later = copy = yield from reading([*marks, "positions 0", "positions 1"])
        if o["header_readings"] > 2:
            later = yield from reading(marks)
        if all(earlier[mark] == later[mark] for mark in marks):
            done, other = copy["index"] % 2, 1 - copy["index"] % 2
            require(
                copy[f"positions {done}"] == copy[f"end {done}"],
                "the progress was torn",
            )
            if copy[f"end {other}"] > copy[f"end {done}"]:
                require(
                    copy[f"positions {other}"] == copy[f"end {other}"],
                    "the next was torn",
                )

    return explore(
        ["index", "end 0", "end 1", "positions 0", "positions 1"], [packs, reads]
    )


def memo_generations(o):
    """A thread never acts on a check from a later generation than the one it began in."""

    def refills():
        yield store("generation", 1, SEQ_CST)
        yield store("check", 1, o["memo_store"])

    def confirms():
        generation = yield load("generation")
        check = yield load("check", o["memo_load"])
        if (yield load("generation", RELAXED)) == generation:
            require(check <= generation, "a check of a later generation was used")

    return explore(["generation", "check"], [refills, confirms])


PROTOCOLS = [
    merge_order,
    taking_back,
    late_result,
    live_buffers,
    live_header,
    memo_generations,
]
