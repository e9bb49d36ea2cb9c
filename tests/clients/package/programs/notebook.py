"""Runs cells in a real Jupyter kernel, and loads traces for pandas."""

import sys
import warnings
from pathlib import Path

import gputrace
from scene import MIB, raises, run, same


class Kernel:
    def __enter__(self):
        from jupyter_client import KernelManager

        self.manager = KernelManager(transport="ipc", ip=str(Path("kernel").absolute()))
        self.manager.start_kernel()
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(timeout=120)
        return self

    def __exit__(self, *_):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def run(self, cell, status="ok"):
        """Returns all that the cell shows."""
        shown = []

        def show(message):
            content = message["content"]
            shown.append(content.get("text", ""))
            shown.append(content.get("data", {}).get("text/plain", ""))
            shown.extend(content.get("traceback", []))

        reply = self.client.execute_interactive(cell, output_hook=show, timeout=120)
        assert reply["content"]["status"] == status, shown
        return "".join(shown)


def contains(text, *parts):
    for part in parts:
        assert part in text, f"no {part!r} in:\n{text}"


def the_magic_names_cells_lines_and_holders():
    with Kernel() as kernel:
        kernel.run("%load_ext gputrace")
        kernel.run(
            "import driver; driver.start(); from buffers import buffer\n"
            "def make(mib):\n"
            "    return buffer(mib)"
        )
        shown = kernel.run("%%gputrace -o tracked\n\nx = make(2)\nmake(8)\nbuffer(3)")
        contains(
            shown,
            "left behind: 5.0 MiB; peak: 10.0 MiB",
            "    make (In[2]:3)\n    <module> (In[3]:3)\n  2.0 MiB in 1 tensor held by x",
            "    <module> (In[3]:5)\n  3.0 MiB in 1 tensor held by Out[3]",
            "DeviceBuffer",
        )
        assert "ipykernel_" not in shown, shown
        same(kernel.run("tracked.sites[0].file, Out[3].ptr > 0"), "('In[3]', True)")
        same(
            kernel.run("%%gputrace\nmake(1);").splitlines()[0][:20],
            "left behind: nothing",
        )

        shown = kernel.run("%%gputrace\ny = make(1)\n1 / 0", "error")
        contains(shown, "left behind: 1.0 MiB", "ZeroDivisionError")
        contains(kernel.run("%%gputrace --wrong\npass", "error"), "--wrong")
        shown = kernel.run(
            "import gputrace\nwith gputrace.track() as t:\n    z = buffer(1)\nt"
        )
        contains(shown, "<module> (In[8]:3)")

        # Jupyter interrupts the kernel's whole process group.
        shown = kernel.run(
            "%%gputrace\nimport os, signal, time\nw = make(4)\n"
            "os.killpg(0, signal.SIGINT); time.sleep(60)",
            "error",
        )
        contains(shown, "left behind: 4.0 MiB", "KeyboardInterrupt")


def without_the_recorder_the_magic_says_how_to_start_jupyter():
    with Kernel() as kernel:
        shown = kernel.run("%load_ext gputrace", "error")
        contains(shown, "run -- jupyter lab")
        print(shown.splitlines()[-1])


def make_a_trace():
    import driver

    driver.start()
    driver.leak(3 * MIB)
    driver.Buffer(MIB)
    events = [(row["event"], row["bytes"]) for row in gputrace.load_events()]
    same(events[-3:], [("alloc", 3 * MIB), ("alloc", MIB), ("free", MIB)])
    with warnings.catch_warnings(record=True) as caught:
        same([row["type"] for row in gputrace.load_findings()], ["live"])
    contains(str(caught[0].message), "still running")


def findings_and_events_load_for_pandas():
    warnings.simplefilter("error", gputrace.IncompleteTraceWarning)
    findings = gputrace.findings_dataframe("t.gtrace")
    same(findings[["type", "bytes"]].values.tolist(), [["leak", 3 * MIB]])
    contains(findings.site[0], "make_a_trace (notebook.py:")
    none = gputrace.findings_dataframe(Path("t.gtrace"), options=["--kinds", "pinned"])
    same((len(none), none.bytes.sum()), (0, 0))

    events = gputrace.events_dataframe("t.gtrace")
    same(events[events.event == "alloc"].bytes.sum(), 4 * MIB)
    plain = events.astype(object).where(events.notna(), None).to_dict("records")
    same(plain, list(gputrace.load_events("t.gtrace")))

    with raises(gputrace.Error, "-missing.gtrace: No such file"):
        gputrace.events_dataframe("-missing.gtrace")
    with raises(gputrace.Error, "--wrong"):
        gputrace.load_findings("t.gtrace", options=["--wrong"])
    Path("cut.gtrace").write_bytes(Path("t.gtrace").read_bytes()[:-20])
    with raises(gputrace.IncompleteTraceWarning, "truncated"):
        gputrace.events_dataframe("cut.gtrace")
    sys.modules["pandas"] = None
    with raises(gputrace.Error, "pip install pandas"):
        gputrace.events_dataframe("t.gtrace")


run(globals())
