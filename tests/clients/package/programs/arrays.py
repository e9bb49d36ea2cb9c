"""The real CuPy, whose pool's own counters are the truth."""

import gc
import importlib.util
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from scene import MIB, here, run, same

if "a_pool_that_was_in_use_before_the_import_is_recorded_from_then_on" in sys.argv:
    import cupy
    from cupy.cuda import set_allocator as unpatched_set_allocator

    early = [cupy.empty(MIB, "u1"), cupy.empty(MIB, "u1")][:1]

import gputrace

assert importlib.util.find_spec("cupy")  # as libraries do to ask whether it is there

import cupy  # noqa: E402

pool = cupy.get_default_memory_pool()
kept = []


def make(size):
    return cupy.empty(size, "u1")


def blocks_are_recorded_on_every_thread():
    def work(seed):
        choose = random.Random(seed)
        for _ in range(2000):
            kept.append(make(choose.randrange(1, 100_000)))
            if choose.random() < 0.9:
                kept.pop(0)  # which another thread may have made

    sys.setswitchinterval(1e-5)
    with gputrace.track() as tracked:
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(work, range(4)))
        only_frees = threading.Thread(target=kept.pop)
        only_frees.start()
        only_frees.join()
    same((tracked.left_bytes, tracked.left_blocks), (pool.used_bytes(), len(kept)))
    assert tracked.left_bytes < tracked.peak_bytes <= pool.total_bytes()
    (site,) = tracked.sites
    same((site.function, site.holders[0].path), ("make", "kept[*]"))
    same(tracked.notes, [])


def a_pool_that_was_in_use_before_the_import_is_recorded_from_then_on():
    with gputrace.track() as tracked:
        view, line = cupy.empty((256, 4), "f4")[::2], here()
    same((tracked.left_bytes, tracked.sites[0].line), (4096, line))
    same((tracked.notes, view.data.mem.size), ([], 4096))

    own = cupy.cuda.MemoryPool()
    unpatched_set_allocator(own.malloc)
    with gputrace.track() as tracked:
        kept.append(make(MIB))
    same(tracked.left_bytes, own.used_bytes())


def the_users_allocator_is_respected():
    same(cupy.cuda.get_allocator(), pool.malloc)
    managed = cupy.cuda.MemoryPool(cupy.cuda.malloc_managed)
    scoped = cupy.cuda.MemoryPool()
    with gputrace.track() as tracked:
        cupy.cuda.set_allocator(managed.malloc)
        same(cupy.cuda.get_allocator(), managed.malloc)
        kept.append(make(MIB))
        with cupy.cuda.using_allocator(scoped.malloc), gputrace.track() as inner:
            kept.append(make(2 * MIB))
        cupy.cuda.set_allocator(None)
        kept.append(make(4 * MIB))
    same([each.used_bytes() for each in (pool, managed, scoped)], [0, MIB, 2 * MIB])
    same((inner.left_bytes, tracked.left_bytes), (2 * MIB, 7 * MIB))
    same(tracked.peak_bytes, 7 * MIB)


def a_block_behaves_as_it_does_without_us():
    gc.disable()
    with gputrace.track(collect=False) as tracked:
        same(make(0).data.ptr, 0)
        make(MIB)
        same(pool.used_bytes(), 0)
        freed = cupy.cuda.alloc(1000)
        assert isinstance(freed.mem, cupy.cuda.memory.PooledMemory)
        same((freed.mem.size, freed.device_id), (1024, 0))
        address = freed.ptr
        freed.mem.free()
        same((pool.used_bytes(), freed.mem.ptr), (0, 0))
        kept.append(make(1000))
        same(kept[0].data.ptr, address)
        del freed
    same(tracked.left_bytes, 1024)


def the_work_areas_of_cached_plans_are_suppressed():
    with gputrace.track() as cached:
        cupy.fft.fft(cupy.empty(64, "complex64"))
    same((cached.left_bytes, cached.suppressed_bytes), (0, MIB))
    with gputrace.track() as own:
        kept.append(cupy.cuda.cufft.Plan1d(32, cupy.cuda.cufft.CUFFT_C2C, 1))
    same(own.left_bytes, MIB)


def leak_inside_the_pool():
    make(64 * MIB)
    for _ in range(400):
        kept.append(cupy.empty(65536, "u1"))  # the leak


run(globals())
