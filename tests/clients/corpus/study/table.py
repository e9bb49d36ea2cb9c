"""Prints the results: a row for each program, and the totals."""

TIME_TOLERANCE = 0.25
ROW = "{:38} {:>6} {:>8} {:>6} {:>10} {:>6} {:>6} {:>6}"
ALARMS_SHOWN = 3


def percent(error):
    return "" if error is None else f"{error:+.0%}"


def print_heading():
    print(
        ROW.format(
            "program", "leak", "findings", "alarms", "true MiB/s", "rate", "time", "OOM"
        )
    )


def print_row(result):
    if result.broken:
        print(f"{result.name:38} BROKEN: {result.broken}", flush=True)
        return
    row = ROW.format(
        result.name,
        ("hit" if result.hit else "MISSED") if result.leaks else "",
        result.findings or "",
        len(result.false_alarms) or "",
        f"{result.true_bytes_per_second / (1 << 20):.1f}" if result.leaks else "",
        percent(result.rate_error),
        percent(result.time_error),
        ("found" if result.out_of_memory else "MISSED") if result.dies else "",
    )
    print(row.rstrip(), flush=True)
    if result.holder:
        verdict = "held" if result.has_right_holder else "WRONGLY held"
        print(
            f"    {verdict} by {result.holder}; {result.unexplained_share:.2%} unexplained"
        )
    for alarm in result.false_alarms[:ALARMS_SHOWN]:
        print(f"    false alarm: {alarm}")


def print_totals(results, has_holders):
    sound = [result for result in results if not result.broken]
    leaky = [result for result in sound if result.leaks]
    hits = [result for result in leaky if result.hit]
    timed = [result for result in leaky if not result.dies]
    healthy = [result for result in sound if not result.leaks]
    totals = [
        ("leaks found at their line", leaky, lambda r: r.hit),
        (
            "of those, with one finding for each line",
            hits,
            lambda r: not r.repeated_lines,
        ),
        (
            "time until full within 25%",
            timed,
            lambda r: r.time_error is not None and abs(r.time_error) <= TIME_TOLERANCE,
        ),
        ("leaks with a finding at a wrong line", leaky, lambda r: r.false_alarms),
        (
            "programs with no leak that raised an alarm",
            healthy,
            lambda r: r.false_alarms,
        ),
        (
            "deaths reported as out of memory",
            [r for r in sound if r.dies],
            lambda r: r.out_of_memory,
        ),
        ("programs that did not run as listed", results, lambda r: r.broken),
    ]
    if has_holders:
        totals.append(
            ("leaks whose holder is named", leaky, lambda r: r.has_right_holder)
        )
    print()
    for label, among, holds in totals:
        print(
            f"{label:44} {sum(bool(holds(result)) for result in among):3} of {len(among)}"
        )
