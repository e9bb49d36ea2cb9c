TEST_PROGRAMS += $(T)/package/libplans.so

$(T)/package/libplans.so: tests/clients/package/programs/plans.c
	$(scenario_cc) -shared -fPIC

# PLUGIN_BENCH takes the options of bench.py, as in PLUGIN_BENCH='--tests 500'.
.PHONY: plugin-bench
plugin-bench: all $(SIM_LIBS)
	@python3 -B tests/clients/package/bench.py --build $(B) $(PLUGIN_BENCH)
