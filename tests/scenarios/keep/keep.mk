KEEP := $(T)/keep
keep_src := tests/scenarios/keep/programs
TEST_PROGRAMS += $(addprefix $(KEEP)/,reroll marathon last_names)

$(KEEP)/reroll: $(keep_src)/reroll.c \
    $(call objects_of,$(addprefix preload/checkpoint/,follower.c keeper.c snapshot.c)) \
    $(B)/libmodel.a $(B)/libtrace.a
	mkdir -p $(@D) && $(CC) $(GT_CPPFLAGS) $(GT_CFLAGS) $(LDFLAGS) -o $@ $^ -lzstd -pthread

# It exports its own open, pwrite and rename, to step in during the recorder's calls of them.
$(KEEP)/marathon: $(keep_src)/marathon.c $(keep_src)/tally.h \
    tests/scenarios/safety/programs/scenario.h $(SIM)/libcuda.so
	$(scenario_cc) -U_FORTIFY_SOURCE -rdynamic -lcuda -ldl

$(KEEP)/last_names: $(keep_src)/last_names.c trace/write/intern.c $(B)/libtrace.a
	mkdir -p $(@D) && $(CC) $(GT_CPPFLAGS) $(GT_CFLAGS) $(LDFLAGS) -o $@ $< $(B)/libtrace.a -lzstd -pthread

.PHONY: roll-kill-check
roll-kill-check: all $(SIM_LIBS) $(KEEP)/marathon $(T)/suites-keep
	KILLS_EACH=$$(($(KILLS) / 4)) KILL_SEED=$(KILL_SEED) \
	    $(T)/suites-keep --filter 'roll_kills/*' --verbose $(TEST_FLAGS)
