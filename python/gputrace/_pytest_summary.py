"""Adds up the tests' results from their reports, and prints the section at the end of the run."""

from __future__ import annotations

import os

import pytest
from _pytest.terminal import TerminalReporter

from ._judge import Json

NOT_SEEN = "another plugin ran them without the hooks that gputrace needs"
MAX_NAMED_TESTS = 3


def _tests(count: int) -> str:
    return "1 test" if count == 1 else f"{count} tests"


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._results: dict[str, Json] = {}
        self._awaited: dict[str, None] = {}  # tests that passed, and have no result yet

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        result = getattr(report, "gputrace", None)
        if result:
            self._results[report.nodeid] = result
        if result or report.failed or report.skipped:
            self._awaited.pop(report.nodeid, None)
        elif report.when == "call" and report.passed:
            self._awaited[report.nodeid] = None

    def _unchecked(self) -> dict[str, list[str]]:
        """The tests that could not be checked, by the reason."""
        by_reason = {NOT_SEEN: list(self._awaited)} if self._awaited else {}
        for test, result in self._results.items():
            if result["gaps"]:
                by_reason.setdefault("; ".join(result["gaps"]), []).append(test)
        return by_reason

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.OK and self._unchecked():
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: TerminalReporter) -> None:
        if not self._results and not self._awaited:
            return
        write = terminalreporter.write_line
        terminalreporter.section("GPU memory")
        users = [each for each in self._results.items() if each[1]["peak_bytes"]]
        leaks = sum(result["leaks"] for result in self._results.values())
        checked = sum(not result["gaps"] for result in self._results.values())
        write(
            f"{_tests(checked)} checked: {len(users) or 'none'} allocated GPU memory, "
            f"and {leaks or 'none'} leaked"
        )
        for reason, tests in self._unchecked().items():
            write(
                f"{_tests(len(tests))} could not be checked, so the run fails: {reason}",
                red=True,
            )
            for test in tests[:MAX_NAMED_TESTS]:
                write(f"    {test}")

        users.sort(key=lambda each: (-each[1]["peak_bytes"], not each[1]["peak_site"]))
        listed = users[: max(self._config.getoption("gputrace_peaks"), 0)]
        if listed:
            write("largest peaks:")
        for test, result in listed:
            site = f", most from {result['peak_site']}" if result["peak_site"] else ""
            write(f"{result['peak_text']:>12}  {test}{site}")
        notes = (note for result in self._results.values() for note in result["notes"])
        for note in dict.fromkeys(notes):
            write(f"note: {note}")
        folder = self._config.getoption("gputrace_output")
        if folder:
            write(f"the traces are in {os.path.join(folder, '')}")
