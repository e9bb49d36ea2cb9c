"""Says what a block of Python code left on the GPU, at which line, and what holds it.

    with gputrace.track() as tracked:
        train_one_step()
    print(tracked)

`track` needs the recorder, so start the program with `gputrace run -- python ...`.
The functions that load a trace work anywhere.
"""

from . import _cupy
from ._errors import Error, IncompleteTraceWarning, NotRecordingError
from ._magic import load_ipython_extension
from ._recorder import is_recording, trace_path
from ._results import Holder, Site
from ._tables import events_dataframe, findings_dataframe, load_events, load_findings
from ._track import Tracker, track

__all__ = [
    "Error",
    "Holder",
    "IncompleteTraceWarning",
    "NotRecordingError",
    "Site",
    "Tracker",
    "events_dataframe",
    "findings_dataframe",
    "is_recording",
    "load_events",
    "load_findings",
    "load_ipython_extension",
    "trace_path",
    "track",
]

if is_recording():
    _cupy.record()
