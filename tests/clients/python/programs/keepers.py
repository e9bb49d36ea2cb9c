"""Keeps buffers in each of the ways that Python has. The sizes tell them apart."""

import collections
import ctypes
import functools
import gc
import threading
import types
import weakref

import driver

driver.start()
from buffers import buffer  # noqa: E402

gc.disable()


class Trainer:
    shared = [buffer(1)]

    def __init__(self):
        self.history = [buffer(2), buffer(2)]


class Slotted:
    __slots__ = ("state",)


class Cycle:
    def __init__(self):
        self.result, self.itself = buffer(3), self


class Touchy:
    """Any of these would show that the search had run the program's code."""

    def fail(self, *arguments):
        print("user code ran")

    __getattribute__ = __iter__ = __len__ = __repr__ = __eq__ = fail
    __class__ = __dict__ = property(fail)
    __hash__ = object.__hash__


def make_callback():
    kept = buffer(4)
    return lambda: kept


@functools.lru_cache(maxsize=8)
def bounded(key):
    return buffer(5)


@functools.cache
def unbounded(key):
    return buffer(6)


def fail(argument):
    logits = buffer(7)
    raise ValueError(lambda: argument, id(logits))


def produce():
    pending = buffer(8)
    yield
    yield pending


async def serve():
    reply = buffer(9)
    await types.coroutine(lambda: (yield))()
    return reply


def work(has_started):
    batch = buffer(10)
    has_started.set()
    threading.Event().wait()
    return batch


trainer = Trainer()
alias = [[[[trainer.history[0]]]]]
slotted = Slotted()
slotted.state = {"weights": collections.deque([buffer(11)])}
sessions = {f"secret token {number}": buffer(12) for number in range(2)}
callback = make_callback()
bounded(1), unbounded(1), Cycle()
try:
    fail(None)
except ValueError as error:
    errors = [error]
producer, server = produce(), serve()
next(producer), server.send(None)
started = threading.Event()
threading.Thread(target=work, args=[started], daemon=True).start()
started.wait()
driver.cache = {buffer(13)}
ctypes.pythonapi.Py_IncRef(ctypes.py_object([buffer(14)]))
only_address = buffer(15).owner
touchy = Touchy()
object.__setattr__(touchy, "inner", buffer(16))
dead = weakref.proxy(Trainer.__new__(Trainer))
chain = types.SimpleNamespace(value=buffer(1))
for _ in range(100_000):
    chain = types.SimpleNamespace(next=chain)
