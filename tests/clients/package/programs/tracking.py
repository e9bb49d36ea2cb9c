"""gputrace.track(), on stand-ins for a pool of tensors."""

import ctypes
import gc
import os
import signal
import threading
import time
import warnings
from pathlib import Path

import driver
import gputrace
from scene import MIB, here, judges, raises, run, same

driver.start()

import tensors  # noqa: E402
from buffers import buffer  # noqa: E402

kept = []


def on_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def what_is_left_and_the_peak_are_given_by_line_and_holder():
    earlier = [buffer(7), buffer(9)]
    with gputrace.track() as tracked:
        del earlier[0]
        scratch, scratch_line = [buffer(4), buffer(4)], here()
        _, kept_line = kept.extend([buffer(1), buffer(2)]), here()
        del scratch
        buffer(5)
    kept.append(buffer(3))
    same((tracked.left_bytes, tracked.left_blocks), (3 * MIB, 2))
    same(tracked.peak_bytes, 11 * MIB)
    (site,) = tracked.sites
    same((Path(site.file).name, site.line), ("tracking.py", kept_line))
    same([(each.path, each.bytes) for each in site.holders], [("kept[*]", 3 * MIB)])
    same(
        [(each.line, each.bytes) for each in tracked.peak_sites],
        [(scratch_line, 8 * MIB), (kept_line, 3 * MIB)],
    )
    assert tracked.is_complete
    assert str(tracked).startswith("left behind: 3.0 MiB; peak: 11.0 MiB\n")
    assert f"tracking.py:{kept_line})" in str(tracked)
    assert "held by kept[*]" in str(tracked)


def cudas_own_blocks_count_but_segments_do_not():
    with gputrace.track() as tracked:
        other = buffer(2)
        segment = driver.Buffer(64 * MIB)
        del other  # as another thread might, before the segment has its first tensor
        tensors.report(segment.address.value, MIB, 0, 0, tensors.CUDA_DEVICE_0)
        driver.leak(3 * MIB)
    same(tracked.peak_bytes, 4 * MIB)
    same(
        [(site.kind, site.bytes) for site in tracked.sites],
        [("device", 3 * MIB), ("tensor", MIB)],
    )


def blocks_nest_and_cover_every_thread():
    with gputrace.track() as outer:
        kept.append(buffer(1))
        with gputrace.track() as inner:
            on_thread(lambda: kept.extend([buffer(2), buffer(4)]))
        on_thread(kept.pop)
    same((inner.left_bytes, inner.peak_bytes), (6 * MIB, 6 * MIB))
    same((outer.left_bytes, outer.peak_bytes), (3 * MIB, 7 * MIB))


def threads_can_track_at_once():
    peaks = []

    def work():
        for _ in range(100):
            with gputrace.track(holders=False, collect=False) as tracked:
                buffer(1)
            peaks.append(tracked.peak_bytes)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    same(len(peaks), 400)
    assert all(MIB <= peak <= 4 * MIB for peak in peaks), peaks
    same(len(judges()), 1)


def garbage_is_collected_only_if_something_is_left():
    def make_cycle():
        cycle = [buffer(1)]
        cycle.append(cycle)

    gc.disable()
    collections = []
    gc.callbacks.append(lambda phase, info: collections.append(phase))
    with gputrace.track():
        buffer(1)
    with gputrace.track(collect=False) as uncollected:
        make_cycle()
    same((uncollected.left_bytes, collections), (MIB, []))
    with gputrace.track() as collected:
        make_cycle()
    same(collected.left_bytes, 0)


def an_exception_passes_through_and_the_block_is_measured():
    def fail():
        local = buffer(2)  # noqa: F841
        raise KeyError("mine")

    with raises(KeyError, "mine"), gputrace.track() as tracked:
        fail()
    same(tracked.left_bytes, 2 * MIB)
    assert "local" in tracked.sites[0].holders[0].path, tracked
    with gputrace.track() as later:
        pass
    same(str(later), "left behind: nothing; peak: 0 B")


def a_forked_child_leaves_the_parents_tracker_alone():
    with gputrace.track() as tracked:
        child = os.fork()
        if child:
            kept.append(buffer(1))
    if not child:
        with raises(gputrace.Error, "parent process"):
            print(tracked.left_bytes)
        with gputrace.track() as own:
            pass
        os._exit(0 if own.is_complete and len(judges()) == 1 else 1)
    same(os.waitpid(child, 0)[1], 0)
    same(tracked.left_bytes, MIB)


def suppressions_apply_and_mistakes_are_explained():
    def make_table():
        kept.append(buffer(2))

    Path("known.supp").write_text("leak:make_table\n")
    with gputrace.track(suppressions="known.supp") as tracked:
        make_table()
        kept.append(buffer(1))
        with raises(gputrace.Error, "has not ended"):
            print(tracked.left_bytes)
    same((tracked.left_bytes, tracked.suppressed_bytes), (MIB, 2 * MIB))
    with raises(gputrace.Error, "one block"), tracked:
        pass
    with raises(gputrace.Error, "missing.supp: No such file"):
        gputrace.track(suppressions=["missing.supp"]).__enter__()


def names_from_the_program_stay_text():
    namespace = {"buffer": buffer}
    with gputrace.track() as tracked:
        exec(compile("x = buffer(1)", "\033[2J\n.py", "exec"), namespace)
    same(tracked.sites[0].file, "\033[2J\n.py")
    assert "\\x1b[2J\\x0a.py" in str(tracked) and "\033" not in str(tracked)


def a_killed_judge_is_an_error_and_is_replaced():
    with raises(gputrace.Error, "ended early"), gputrace.track():
        os.kill(*judges(), signal.SIGKILL)
    with gputrace.track() as tracked:
        kept.append(buffer(1))
    same(tracked.left_bytes, MIB)


def a_free_that_another_thread_is_still_in_is_waited_for():
    simulator = driver.released
    address = ctypes.c_uint64()
    with gputrace.track() as tracked:
        same(simulator.cuMemAlloc_v2(ctypes.byref(address), MIB), 0)
        simulator.sim_linger_next(b"cuMemFree_v2")
        threading.Thread(target=simulator.cuMemFree_v2, args=[address]).start()
        simulator.sim_wait_until_held()
        threading.Timer(0.2, simulator.sim_release).start()
    same((tracked.left_bytes, tracked.peak_bytes), (0, MIB))


def churn(pairs):
    """Sizes that compress badly make the trace grow fast."""
    address = ctypes.c_uint64()
    for i in range(pairs):
        size = ctypes.c_size_t(hash((i, 1)) % MIB + 1)
        same(driver.released.cuMemAlloc_v2(ctypes.byref(address), size), 0)
        driver.released.cuMemFree_v2(address)


def roll(times):
    path = gputrace.trace_path()
    for _ in range(times):
        before = path.stat().st_ino
        while path.stat().st_ino == before:
            churn(5000)


def a_trace_may_roll_within_a_block_and_between_blocks():
    def leave(mib):
        kept.append(buffer(mib))

    for mib in 1, 2:
        with gputrace.track() as tracked:
            leave(mib)
            roll(2)
        same((tracked.left_bytes, tracked.notes), (mib * MIB, []))
        same(tracked.sites[0].function, "leave")
        roll(3)


def expect_incomplete(block, reason):
    with warnings.catch_warnings(record=True) as caught:
        with gputrace.track() as tracked:
            block()
    assert not tracked.is_complete
    assert reason in str(tracked), tracked
    same([each.category for each in caught], [gputrace.IncompleteTraceWarning])


def expect_complete():
    with gputrace.track() as later:
        kept.append(buffer(1))
    same((later.left_bytes, later.is_complete), (MIB, True))


def events_that_roll_away_unread_make_only_that_block_incomplete():
    def outrun_the_judge():
        os.kill(*judges(), signal.SIGSTOP)
        roll(6)
        os.kill(*judges(), signal.SIGCONT)

    expect_incomplete(outrun_the_judge, "rolled faster than it was read")
    expect_complete()


def dropped_events_make_only_that_block_incomplete():
    def outrun_the_disk():
        Path("stall").touch()
        churn(150_000)
        Path("stall").unlink()

    expect_incomplete(outrun_the_disk, "memory events")
    expect_complete()


def without_tensors_a_block_is_incomplete():
    expect_incomplete(lambda: buffer(1), "GPUTRACE_TENSORS=0")


def the_judge_is_untraced_and_sleeps_between_blocks():
    def wakeups():
        status = Path(f"/proc/{judge}/status").read_text()
        return int(status.split("voluntary_ctxt_switches:")[1].split()[0])

    expect_complete()
    (judge,) = judges()
    assert "libgputrace" not in Path(f"/proc/{judge}/maps").read_text()
    before = wakeups()
    time.sleep(0.3)
    assert wakeups() <= before + 1
    print(judge, flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


run(globals())
