KEEP := $(T)/keep
keep_src := tests/scenarios/keep/programs
TEST_PROGRAMS += $(addprefix $(KEEP)/,reroll marathon)

$(KEEP)/reroll: $(keep_src)/reroll.c \
    $(call objects_of,$(addprefix preload/checkpoint/,follower.c keeper.c snapshot.c)) \
    $(B)/libmodel.a $(B)/libtrace.a
	mkdir -p $(@D) && $(CC) $(GT_CPPFLAGS) $(GT_CFLAGS) $(LDFLAGS) -o $@ $^ -lzstd -pthread

# It exports its own pwrite and rename, to be killed inside the recorder's calls of them.
$(KEEP)/marathon: $(keep_src)/marathon.c $(keep_src)/tally.h \
    tests/scenarios/safety/programs/scenario.h $(SIM)/libcuda.so
	$(scenario_cc) -rdynamic -lcuda -ldl

.PHONY: roll-kill-check
roll-kill-check: all $(SIM_LIBS) $(KEEP)/marathon $(T)/suites-keep
	KILLS_EACH=$$(($(KILLS) / 4)) KILL_SEED=$(KILL_SEED) \
	    $(T)/suites-keep --filter 'roll_kills/*' --verbose $(TEST_FLAGS)
