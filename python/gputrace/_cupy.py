"""Tells the recorder of each block that one of CuPy's memory pools hands out or takes back.

A MemoryHook would see only the thread that set it. So we wrap CuPy's allocator, which all threads
share. CuPy's object for a block takes neither attributes nor weak references, so the array gets
a proxy for it, which reports the block's end on whichever thread it dies.
"""

from __future__ import annotations

import functools
import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import _recorder

Allocator = Callable[[int], Any]

API = b"CuPy"
POOL_ROUNDING_BYTES = 512


class _Proxy:
    """Stands for a PooledMemory. `_Patch` combines this with CuPy's BaseMemory."""

    _pooled: Any = None
    _report_end: Callable[[], object] | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._pooled, name)

    def __del__(self) -> None:
        # The pool gets the block back only after this, so its next use is recorded later.
        report_end, self._report_end = self._report_end, None
        if report_end:
            report_end()

    def free(self) -> None:
        self.__del__()
        self._pooled.free()
        self.ptr = 0


class _RecordingAllocator:
    def __init__(self, allocator: Allocator, memory: Any, proxy_type: type) -> None:
        self.allocator = allocator
        self._memory = memory
        self._proxy_type = proxy_type
        self._recorder = _recorder.require()

    def __call__(self, size: int) -> Any:
        pointer = self.allocator(size)
        # Any other memory is a proxy already, or the recorder saw it come from CUDA or RMM.
        if type(pointer.mem) is not self._memory.PooledMemory:
            return pointer
        return self._record_block(pointer, size)

    # decoder/symbols/python.c knows this function's name, and starts stacks at its caller.
    def _record_block(self, pointer: Any, size: int) -> Any:
        pooled = pointer.mem
        proxy = self._proxy_type()
        proxy._pooled = pooled
        proxy.ptr, proxy.size = pooled.ptr, pooled.size
        proxy.device_id = pooled.device_id
        # The user's allocator may hand out only a part of a block.
        if pooled.size - size < POOL_ROUNDING_BYTES:
            size = pooled.size
        report = functools.partial(self._recorder.put_block, API, pointer.ptr)
        proxy._report_end = functools.partial(report, -size)
        report(size)
        return self._memory.MemoryPointer(proxy, pointer.ptr - pooled.ptr)


class _Patch:
    """Keeps the allocator wrapped when the user sets another, and hides the wrapper from them."""

    def __init__(self, cuda: Any) -> None:
        self._memory = memory = cuda.memory
        self._get, self._set = memory.get_allocator, memory.set_allocator
        # With this `__class__`, isinstance still takes a proxy for a PooledMemory.
        members = {"__class__": memory.PooledMemory}
        self._proxy_type = type("RecordedMemory", (_Proxy, memory.BaseMemory), members)
        set_for_thread = memory._set_thread_local_allocator

        @functools.wraps(self._get)
        def get_allocator() -> Any:
            current = self._get()
            is_ours = isinstance(current, _RecordingAllocator)
            return current.allocator if is_ours else current

        @functools.wraps(self._set)
        def set_allocator(allocator: Allocator | None = None) -> None:
            self._set(self._wrapped(allocator))

        for module in cuda, memory:
            module.get_allocator, module.set_allocator = get_allocator, set_allocator
        # This is what cupy.cuda.using_allocator calls.
        memory._set_thread_local_allocator = lambda allocator: set_for_thread(
            self._wrapped(allocator)
        )
        self.wrap_current_allocator()

    def _wrapped(self, allocator: Allocator | None) -> Allocator | None:
        if allocator is None or isinstance(allocator, _RecordingAllocator):
            return allocator
        return _RecordingAllocator(allocator, self._memory, self._proxy_type)

    def wrap_current_allocator(self) -> None:
        # CuPy refuses to change the global allocator inside using_allocator.
        if self._memory._get_thread_local_allocator() is None:
            self._set(self._wrapped(self._get()))


_patch: _Patch | None = None


def _apply_patch(cupy: ModuleType) -> None:
    global _patch
    # The module may be a test's mock.
    memory = getattr(getattr(cupy, "cuda", None), "memory", None)
    if not _patch and isinstance(getattr(memory, "PooledMemory", None), type):
        _patch = _Patch(cupy.cuda)


class _ImportWatcher:
    """Applies the patch as soon as CuPy has been imported."""

    _is_searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "cupy" or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_searching = False
        if spec and spec.loader:
            run_module = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                run_module(module)
                _apply_patch(module)

            setattr(spec.loader, "exec_module", exec_module)
        return spec


def record() -> None:
    if sys.modules.get("cupy"):
        _apply_patch(sys.modules["cupy"])
    else:
        sys.meta_path.insert(0, _ImportWatcher())


def wrap_current_allocator() -> None:
    """Catches up with code that got hold of set_allocator before it was patched."""
    if _patch:
        _patch.wrap_current_allocator()
