# shellcheck shell=bash
# The benchmarks compare gputrace with heaptrack, and take its share of a training step with perf.
optional heaptrack apt_install heaptrack
optional perf apt_install linux-perf
