# Each folder of tests has its Criterion suites in *_test.c, and a .mk file that adds the programs
# they run to TEST_PROGRAMS.

include tests/sim/sim.mk

T := $(B)/tests
TEST_PROGRAMS :=

# For programs that are traced. They link to the simulated stack and find it by LD_LIBRARY_PATH.
scenario_cc = mkdir -p $(@D) && $(CC) $(GT_CPPFLAGS) -std=gnu11 $(WARNINGS) -O2 -g \
    -fomit-frame-pointer -pthread -o $@ $(filter %.c,$^) -L$(SIM) -Wl,-rpath-link,$(SIM)

include $(filter-out tests/sim/sim.mk,$(wildcard tests/*/*.mk))

support_objects := $(call objects_of,$(wildcard tests/support/*.c))
suite_folders := $(sort $(patsubst tests/%/,%,$(dir $(wildcard tests/*/*_test.c))))
suite_objects = $(call objects_of,$(wildcard tests/$(1)/*_test.c))
link_suites = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcriterion $(DECODER_LIBS)

$(support_objects): CPPFLAGS += -DBUILD_DIR='"$(abspath $(B))"' -DSOURCE_DIR='"$(CURDIR)"'

$(T)/suites: $(foreach folder,$(suite_folders),$(call suite_objects,$(folder))) \
             $(support_objects) $(B)/libtrace.a
	$(link_suites)

# One folder's suites alone, such as build/tests/suites-safety.
.SECONDEXPANSION:
.SECONDARY:
$(T)/suites-%: $$(call suite_objects,$$*) $(support_objects) $(B)/libtrace.a
	$(link_suites)

# TEST_FLAGS goes to Criterion, as in TEST_FLAGS='--filter routes/*'.
.PHONY: check
check: all $(SIM_LIBS) $(TEST_PROGRAMS) $(T)/suites
	$(T)/suites $(TEST_FLAGS)
