TEST_PROGRAMS += $(T)/watch/service

$(T)/watch/service: tests/scenarios/watch/programs/service.c $(SIM)/libcuda.so
	$(scenario_cc) -O0 -lcuda
