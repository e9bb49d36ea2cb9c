SAFETY := $(T)/safety
safety_src := tests/scenarios/safety/programs
safety_inputs := $(wildcard $(safety_src)/*.h) $(SIM)/libcuda.so $(SIM)/libcudart.so
safety_library = $(scenario_cc) -shared -fPIC

SAFETY_PROGRAMS := $(addprefix $(SAFETY)/, processes processes_asan threads lifetime plugins \
    known_bugs profiler profiler_linked stacks known_stacks plugin_a.so plugin_b.so plugin_c.so \
    runtime_12.so runtime_13.so next_user.so cuda_wrapper.so cudnn_like.so thread_starter.so \
    unwinding.so)
TEST_PROGRAMS += $(SAFETY_PROGRAMS)

$(SAFETY)/%: $(safety_src)/%.c $(safety_inputs)
	$(scenario_cc) -lcuda
$(SAFETY)/%.so: $(safety_src)/%.c $(safety_inputs)
	$(safety_library)

$(SAFETY)/processes_asan: $(safety_src)/processes.c $(safety_inputs)
	$(scenario_cc) -fsanitize=address -lcuda
$(SAFETY)/lifetime: $(safety_src)/lifetime.c $(SAFETY)/early_library.so
	$(scenario_cc) -Wl,--no-as-needed $(abspath $(SAFETY)/early_library.so) -lcuda
$(SAFETY)/early_library.so: $(safety_src)/early_library.c $(safety_inputs)
	$(safety_library) -lcuda
$(SAFETY)/known_bugs: $(safety_src)/known_bugs.c $(safety_inputs)
	$(scenario_cc) -rdynamic -lcudart -lcuda
$(SAFETY)/profiler_linked: $(safety_src)/profiler.c $(safety_inputs) $(SIM)/libcupti.so.13
	$(scenario_cc) -DLINKED -l:libcupti.so.13 -lcuda

$(SAFETY)/plugin_a.so: $(safety_src)/plugin.c $(safety_inputs)
	$(safety_library) -lcuda
$(SAFETY)/plugin_b.so: $(safety_src)/plugin.c $(safety_inputs)
	$(safety_library) -DNAME=in_plugin_b -lcuda
$(SAFETY)/plugin_c.so: $(safety_src)/plugin.c $(safety_inputs)
	$(safety_library) -DNAME=in_plugin_c -DPADDING_BYTES=400 -lcuda
$(SAFETY)/runtime_%.so: $(safety_src)/runtime_plugin.c $(SIM)/libcudart.so.%
	$(safety_library) -l:libcudart.so.$*
$(SAFETY)/unwinding.so: $(safety_src)/unwinding.cpp $(SIM)/libcuda.so
	mkdir -p $(@D) && $(CXX) $(GT_CPPFLAGS) $(WARNINGS) -O2 -g -shared -fPIC -pthread -o $@ $< \
	    -L$(SIM) -lcuda
