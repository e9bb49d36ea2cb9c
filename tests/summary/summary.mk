TEST_PROGRAMS += $(T)/summary/scenarios $(T)/summary/libplugin.so

$(T)/summary/scenarios: $(filter-out %/plugin.c,$(wildcard tests/summary/programs/*)) \
                        $(wildcard tests/memory/programs/scenario.[ch]) $(SIM)/libcuda.so
	$(scenario_cc) -lcuda -ldl -Wl,-rpath,'$$ORIGIN'

# Without tail calls, so that the library's own frames are in the stacks.
$(T)/summary/libplugin.so: $(wildcard tests/summary/programs/plugin.[ch]) $(SIM)/libcuda.so
	$(scenario_cc) -shared -fPIC -fno-optimize-sibling-calls -lcuda
