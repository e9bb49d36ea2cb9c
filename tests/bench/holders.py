"""The part that times the search for what refers to tensors, beside one run of the cycle collector."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from rig import Rig
from table import Figure, Target
from training import PYTORCH

EVENTS_PER_SECOND = 66_000  # so that the default run lasts a minute


def holders(rig: Rig) -> Iterator[Figure]:
    script = Path(__file__).parent / "programs/holders_workload.py"
    _, output = rig.measure(
        [
            *(f"LD_LIBRARY_PATH={rig.build}/sim", f"PYTHONPATH={PYTORCH}"),
            *("GPUTRACE_HOLDERS=1", *rig.prefix("gputrace", rig.folder / "holders")),
            *(sys.executable, script, str(rig.events / EVENTS_PER_SECOND)),
        ]
    )
    figures = json.loads(output)
    scale = 300_000 / figures["objects"]
    yield Figure(
        f"a search for holders, for each 300,000 of {figures['objects']:,} objects",
        "s",
        figures["search_s"] * scale,
        figures["collect_s"] * scale,
        Target(1),
        peer_name="`gc.collect()`",
    )
    yield Figure(
        "share of repeated searches in a run that keeps running out of memory",
        "%",
        100 * figures["repeat_share"],
        reach=Target(2),
    )
