TEST_PROGRAMS += $(addprefix $(T)/rolled/,long_run whole.gtrace rolled.gtrace)

$(T)/rolled/long_run: tests/scenarios/rolled/programs/long_run.c $(SIM)/libcudart.so
	$(scenario_cc) -lcudart -ldl

# Many tests read these two traces, so they are recorded once. The steps are STEPS of long_run.h.
$(T)/rolled/rolled.gtrace: private long_run_settings := GPUTRACE_KEEP=4MiB
$(T)/rolled/whole.gtrace $(T)/rolled/rolled.gtrace: $(T)/rolled/long_run $(B)/libgputrace.so $(SIM_LIBS)
	rm -f $@ && $(long_run_settings) GPUTRACE_QUIET=1 GPUTRACE_OUTPUT=$@ LD_LIBRARY_PATH=$(SIM) \
	    LD_PRELOAD=$(abspath $(B))/libgputrace.so $(abspath $<) 60000
