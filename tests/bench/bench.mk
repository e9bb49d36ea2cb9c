bench_programs := $(T)/bench/workload $(T)/bench/measure $(T)/bench/libtimed_calls.so
TEST_PROGRAMS += $(bench_programs)

$(T)/bench/workload: tests/bench/programs/workload.c $(SIM)/libcuda.so
	$(scenario_cc) -lcuda
$(T)/bench/measure: tests/bench/programs/measure.c
	$(scenario_cc)
$(T)/bench/libtimed_calls.so: tests/bench/programs/timed_calls.c $(SIM)/libcuda.so
	$(scenario_cc) -shared -fPIC -lcuda

# BENCH picks parts and sizes, as in BENCH=launch or BENCH='size --events 100000'.
.PHONY: bench
bench: all $(bench_programs) $(T)/watch/service $(SIM_LIBS)
	@python3 -B tests/bench --build $(B) $(BENCH)
