"""Judges each test, in the process that runs it.

A test's span counts what its call phase allocates. It is judged once the function's fixtures are
gone, and before those of any wider scope, so that the result does not depend on the next test.
"""

from __future__ import annotations

import contextlib
import heapq
import unittest
import weakref
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.logging import caplog_records_key
from _pytest.runner import runtestprotocol

from ._errors import Error
from ._judge import Json
from ._span import Roots, Span

Wrapper = Generator[None, Any, None]

LEAK_ADVICE = "To accept this, mark the test with @pytest.mark.limit_gpu_leaks(SIZE)."


def _limit(item: pytest.Item, name: str) -> str | None:
    marker = item.get_closest_marker(name)
    if not marker:
        return None
    values = [*marker.args, *marker.kwargs.values()]
    if len(values) != 1 or set(marker.kwargs) - {"size"}:
        raise Error(f"{name} takes one size, as in {name}('512 MiB')")
    return str(values[0])


def _instance_of(item: pytest.Item) -> object:
    """`item.instance` would make a new one after the teardown."""
    return getattr(getattr(item, "_obj", None), "__self__", None)


class Check:
    """One run of one test."""

    def __init__(self) -> None:
        self.span: Span | None = None
        self.call_report: pytest.TestReport | None = None
        self.is_logged = False
        self.answer: Json | None = None
        self.error: str | None = None
        self.case: weakref.ref[unittest.TestCase] | None = None
        self.earlier_attributes: set[str] = set()


class Checks:
    def __init__(self, config: pytest.Config) -> None:
        self._suppressions = [
            config.invocation_params.dir / path
            for path in config.getoption("gputrace_suppressions")
        ]
        self._listed_peaks = config.getoption("gputrace_peaks")
        self._largest_peaks: list[int] = []
        self._fixtures: dict[pytest.FixtureDef[object], None] = {}
        self._check: Check | None = None
        # A bad suppression file or an unwritable trace should be one error, not one a test.
        try:
            Span(self._suppressions).close()
        except Error as error:
            raise pytest.UsageError(f"--gputrace: {error}") from None

    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> object:
        """Like pytest's own, but reports the call only after the teardown, which can fail it."""
        handled = self._offer_to_later_plugins(item=item, nextitem=nextitem)
        if handled is not None:
            return handled
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        for report in runtestprotocol(item, log=False, nextitem=nextitem):
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def _offer_to_later_plugins(self, **arguments: Any) -> object:
        """We stand in only for pytest's own protocol, and not for one that reruns or forks."""
        hook = arguments["item"].config.hook.pytest_runtest_protocol
        is_later = False
        for each in reversed(hook.get_hookimpls()):
            if each.plugin_name == "runner":
                break
            if is_later:
                handled = each.function(*(arguments[name] for name in each.argnames))
                if handled is not None:
                    return handled
            is_later |= each.plugin is self
        return None

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        self._forget_check()
        self._check = check = Check()
        try:
            check.span = span = Span(
                self._suppressions,
                max_leak=_limit(item, "limit_gpu_leaks"),
                max_peak=_limit(item, "limit_gpu_memory"),
            )
        except Error as error:
            check.error = str(error)
        if not check.span:
            yield
            return
        instance = _instance_of(item)
        if isinstance(instance, unittest.TestCase):
            check.case = weakref.ref(instance)
            check.earlier_attributes = set(vars(instance))
        span.set_counting(True)
        yield
        span.set_counting(False)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[object]) -> Wrapper:
        """A fixture is left out even if the test asks for it with getfixturevalue."""
        self._fixtures[fixturedef] = None
        span = self._check.span if self._check else None
        if not span or not span.is_counting:
            yield
            return
        span.set_counting(False)
        yield
        span.set_counting(True)

    def pytest_fixture_post_finalizer(
        self, fixturedef: pytest.FixtureDef[object]
    ) -> None:
        self._fixtures.pop(fixturedef, None)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Wrapper:
        check = self._check
        if not check or not check.call_report or not check.call_report.passed:
            yield
            return
        # Finalizers run newest first, so this one precedes the fixtures of the class or module.
        if item.parent and (not nextitem or item.parent not in nextitem.listchain()):
            item.parent.addfinalizer(lambda: self._judge(item, check))
        yield
        self._judge(item, check)

    def _judge(self, item: pytest.Item, check: Check) -> None:
        if not check.span or check.answer or check.error:
            return
        try:
            answer = check.span.settle(
                with_peak_lines=False,
                roots=lambda: self._roots(item),
                let_go=lambda: self._let_go(item, check),
            )
            if self._is_among_largest(answer["peak_bytes"]):
                with_lines = check.span.judge(with_peak_lines=True)
                answer["peak_site"] = with_lines["peak_site"]
            check.answer = answer
        except Error as error:
            check.error = str(error)

    def _is_among_largest(self, peak_bytes: int) -> bool:
        """Naming a peak's lines can be slow, so it is done only for those that may be listed."""
        if not peak_bytes:
            return False
        if len(self._largest_peaks) < self._listed_peaks:
            heapq.heappush(self._largest_peaks, peak_bytes)
            return True
        return heapq.heappushpop(self._largest_peaks, peak_bytes) < peak_bytes

    def _let_go(self, item: pytest.Item, check: Check) -> None:
        """Drops references that pytest itself would drop a moment later."""
        alive = {fixture.argname for fixture in self._fixtures} | {"request"}
        arguments = getattr(item, "funcargs", None) or {}
        for name in arguments.keys() - alive:
            arguments[name] = None
        for records in item.stash.get(caplog_records_key, {}).values():
            records.clear()
        # pytest 7 means to drop each TestCase, but keeps a class's first one for setUpClass.
        case = check.case() if check.case else None
        if case is not None:
            for name in vars(case).keys() - check.earlier_attributes:
                del vars(case)[name]

    def _roots(self, item: pytest.Item) -> Roots:
        roots: Roots = {
            f"<fixture {fixture.argname}>": fixture.cached_result[0]
            for fixture in self._fixtures
            if fixture.cached_result
        }
        # pytest keeps the instance of a test's class until the end of the session.
        instance = _instance_of(item)
        return roots if instance is None else {**roots, "self": instance}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Wrapper:
        report: pytest.TestReport = (yield).get_result()
        check = self._check
        if report.when == "call" and check:
            check.call_report = report
        elif report.when == "teardown" and check:
            # An exception from the teardown keeps its frames, and so what they refer to.
            if check.call_report and check.call_report.passed and report.passed:
                _tell(check, check.call_report, report)
            self._forget_check()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._check and report is self._check.call_report:
            self._check.is_logged = True

    def _forget_check(self) -> None:
        check, self._check = self._check, None
        if check and check.span:
            with contextlib.suppress(Error):
                check.span.close()


def _fail(report: pytest.TestReport, text: str) -> None:
    report.outcome = "failed"
    report.longrepr = text
    # The test was expected to fail for some other reason, and has not.
    vars(report).pop("wasxfail", None)


def _tell(check: Check, call: pytest.TestReport, teardown: pytest.TestReport) -> None:
    """Puts the result on the reports, which is how it reaches the summary under xdist."""
    answer = check.answer
    # If another plugin's protocol has reported the call already, only an error is left to give.
    failed = teardown if check.is_logged else call
    if not answer:
        _fail(failed, f"gputrace could not check this test: {check.error}")
        return
    if answer["verdict"] == "failed":
        advice = f"\n{LEAK_ADVICE}" if answer["leaves_too_much"] else ""
        _fail(failed, f"GPU memory {answer['text']}{advice}".rstrip())
    result = {
        "peak_bytes": answer["peak_bytes"],
        "peak_text": answer["peak_text"],
        "peak_site": answer["peak_site"],
        "leaks": answer["leaves_too_much"] and answer["verdict"] == "failed",
        "gaps": answer["gaps"],
        "notes": answer["notes"],
    }
    setattr(teardown, "gputrace", result)
    if answer["peak_bytes"]:
        teardown.user_properties += [
            ("gpu_peak_bytes", answer["peak_bytes"]),
            ("gpu_left_bytes", answer["left_bytes"]),
        ]
