"""The pytest plugin's options and markers. Without `--gputrace` it does nothing else."""

from __future__ import annotations

from collections.abc import Generator

import pytest

from . import _pytest_restart
from ._recorder import is_recording

MARKERS = (
    "limit_gpu_memory(size): with --gputrace, fail if the test's peak of GPU memory is "
    "above this size, such as '512 MiB'",
    "limit_gpu_leaks(size): with --gputrace, let the test leave this much GPU memory behind",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gputrace", "GPU memory (gputrace)")
    group.addoption(
        "--gputrace",
        action="store_true",
        help="fail the tests that leave GPU memory behind, and list the largest peaks",
    )
    group.addoption(
        "--gputrace-peaks",
        type=int,
        default=5,
        metavar="N",
        help="list this many of the largest peaks (default 5)",
    )
    group.addoption(
        "--gputrace-suppressions",
        action="append",
        default=[],
        metavar="FILE",
        help="accept the leaks that this file covers; may be repeated",
    )
    group.addoption(
        "--gputrace-output",
        metavar="FOLDER",
        help="keep the traces there; by default they are temporary",
    )


# As the outermost wrapper, this runs before pytest has redirected the standard streams.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config,
) -> Generator[None, object, None]:
    options = early_config.known_args_namespace
    if options.gputrace:
        _pytest_restart.load_recorder(options.gputrace_output)
    yield


def pytest_configure(config: pytest.Config) -> None:
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)
    if not config.getoption("gputrace") or config.getoption("help"):
        return
    if not is_recording():
        raise pytest.UsageError(_pytest_restart.refusal())

    from ._pytest_checks import Checks
    from ._pytest_summary import Summary

    config.pluginmanager.register(Checks(config), "gputrace-checks")
    config.pluginmanager.register(Summary(config), "gputrace-summary")
