"""Runs a few small threads in every way that the C11 memory model allows, within limits.

A thread is a generator that yields operations, and is sent each one's result. Every location keeps
all the values that were ever stored in it, and a load may return any that is not older than the
thread's "view" of that location. A release attaches the thread's view to a value, and an acquire
takes that view over.

seq_cst counts only as acquire and release, which can give false alarms but hides nothing. Two things
that C11 allows are not explored: a load that sees a store which is later in its own thread's future,
and two threads' stores to one location taking effect in another order than they ran.
"""

from functools import cache

RELAXED, ACQUIRE, RELEASE, SEQ_CST = "relaxed", "acquire", "release", "seq_cst"


class Violation(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Violation(message)


def load(location, order=SEQ_CST):
    return ("load", location, order, None)


def store(location, value, order=SEQ_CST):
    return ("store", location, order, value)


def add(location, amount, order=SEQ_CST):
    """Gives the old value."""
    return ("add", location, order, amount)


def compare_and_swap(location, expected, value):
    """Gives the old value."""
    return ("swap", location, SEQ_CST, (expected, value))


def fence(order):
    return ("fence", None, order, None)


def read(location):
    """A plain access. It is a violation if the last such access did not happen before it."""
    return ("plain", location, RELAXED, None)


def write(location, value):
    return ("plain", location, RELAXED, value)


def joined(a, b):
    return tuple(map(max, a, b))


def replaced(items, index, item):
    return (*items[:index], item, *items[index + 1 :])


def outcomes(operation, place, memory, views):
    """Yields each possible result, with the memory and the thread's views after it."""
    kind, location, order, operand = operation
    now, pending, released = views
    acquires, releases = order in (ACQUIRE, SEQ_CST), order in (RELEASE, SEQ_CST)
    if kind == "fence":
        now = joined(now, pending) if acquires else now
        yield None, memory, (now, pending, now if releases else released)
        return
    history = memory[place]
    last = len(history) - 1
    require(kind != "plain" or now[place] == last, f"a data race on {location}")
    for index in range(now[place], last + 1) if kind == "load" else [last]:
        value, view = history[index]
        seen = joined(now, view) if acquires and kind != "store" else now
        if kind == "load" or (kind == "swap" and value != operand[0]):
            seen = replaced(seen, place, max(index, seen[place]))
            yield value, memory, (seen, joined(pending, view), released)
            continue
        seen = replaced(seen, place, last + 1)
        attached = seen if releases else replaced(released, place, last + 1)
        new, later = operand, pending
        if kind in ("add", "swap"):
            new = value + operand if kind == "add" else operand[1]
            attached, later = joined(attached, view), joined(pending, view)
        entry = (value if new is None else new, attached)
        yield value, replaced(memory, place, (*history, entry)), (seen, later, released)


def explore(locations, threads, at_end=lambda *results: None):
    """Returns how many states there are. Every location starts at 0."""

    @cache
    def step(number, results):
        thread = threads[number]()
        try:
            operation = next(thread)
            for result in results:
                operation = thread.send(result)
        except StopIteration as end:
            return None, end.value
        return operation, None

    blank = (0,) * len(locations)
    memory = (((0, blank),),) * len(locations)
    unvisited = [(memory, (((), (blank,) * 3),) * len(threads))]
    known = set(unvisited)
    while unvisited:
        memory, states = unvisited.pop()
        steps = [step(number, state[0]) for number, state in enumerate(states)]
        if not any(operation for operation, _ in steps):
            at_end(*(result for _, result in steps))
        for number, (operation, _) in enumerate(steps):
            if not operation:
                continue
            results, views = states[number]
            place = locations.index(operation[1]) if operation[1] else None
            for result, later, seen in outcomes(operation, place, memory, views):
                state = (later, replaced(states, number, ((*results, result), seen)))
                if state not in known:
                    known.add(state)
                    unvisited.append(state)
    return len(known)
