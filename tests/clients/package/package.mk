TEST_PROGRAMS += $(T)/package/libplans.so

$(T)/package/libplans.so: tests/clients/package/programs/plans.c
	$(scenario_cc) -shared -fPIC
