# Each folder of tests has its Criterion suites in *_test.c, and a .mk file that adds the programs
# they run to TEST_PROGRAMS. The folders form two tiers. The quick one, which `make test` runs, needs
# only the simulated stack and a few small packages. The slow one is every other folder.

quick_folders := unit scenarios golden
slow_folders := $(filter-out $(quick_folders) sim support,$(patsubst tests/%/,%,$(wildcard tests/*/)))

include tests/sim/sim.mk

T := $(B)/tests
TEST_PROGRAMS :=

# For programs that are traced. They link to the simulated stack and find it by LD_LIBRARY_PATH.
scenario_cc = mkdir -p $(@D) && $(CC) $(GT_CPPFLAGS) -std=gnu11 $(WARNINGS) -O2 -g \
    -fomit-frame-pointer $(arch_flags_$(ARCH)) -pthread -o $@ $(filter %.c,$^) -L$(SIM) -Wl,-rpath-link,$(SIM)

makefiles_in = $(sort $(foreach folder,$(1),$(wildcard tests/$(folder)/*.mk tests/$(folder)/*/*.mk)))

# The manual's example in Python calls CUDA through this library.
TEST_PROGRAMS += $(T)/python/libnative.so
include $(call makefiles_in,$(quick_folders))
QUICK_PROGRAMS := $(TEST_PROGRAMS)
include tests/sim/complete.mk $(call makefiles_in,$(slow_folders))

support_objects := $(call objects_of,$(wildcard tests/support/*.c))
$(support_objects): CPPFLAGS += -DBUILD_DIR='"$(abspath $(B))"' -DSOURCE_DIR='"$(CURDIR)"'

# The unit tests call the decoder directly, so they are linked with all of it but the command line.
unit_objects := $(call objects_of,$(filter-out %_test.c,$(wildcard tests/unit/*.c))) $(T)/libdecoder.a

$(T)/libdecoder.a: $(filter-out $(B)/obj/decoder/cli/%,$(decoder_objects))
	mkdir -p $(@D) && rm -f $@ && $(AR) qcs $@ $^

# The objects that make up the suites of some folders, such as "safety" or "unit scenarios".
suite_sources = $(sort $(foreach folder,$(1),$(wildcard \
    tests/$(folder)/*_test.c tests/$(folder)/*/*_test.c tests/*/$(folder)/*_test.c)))
suite_objects = $(call objects_of,$(call suite_sources,$(1))) $(support_objects) \
    $(if $(filter unit,$(1)),$(unit_objects)) $(B)/libtrace.a
link_suites = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcriterion $(DECODER_LIBS)

$(T)/suites: $(call suite_objects,$(quick_folders) $(slow_folders))
	$(link_suites)
$(T)/suites-quick: $(call suite_objects,$(quick_folders))
	$(link_suites)
$(T)/suites-slow: $(call suite_objects,$(slow_folders))
	$(link_suites)

# One folder's suites alone, such as build/tests/suites-unit or build/tests/suites-safety.
.SECONDEXPANSION:
.SECONDARY:
$(T)/suites-%: $$(call suite_objects,$$*)
	$(link_suites)

# These build and run tests, and install nothing. TEST_FLAGS goes to Criterion, as in
# TEST_FLAGS='--filter routes/*'.
.PHONY: check check-quick check-slow
check: all $(SIM_LIBS) $(TEST_PROGRAMS) $(T)/suites
	$(T)/suites $(TEST_FLAGS)
check-quick: all $(SIM_LIBS) $(QUICK_PROGRAMS) $(T)/suites-quick
	$(T)/suites-quick $(TEST_FLAGS)
check-slow: all $(SIM_LIBS) $(TEST_PROGRAMS) $(T)/suites-slow
	$(T)/suites-slow $(TEST_FLAGS)
