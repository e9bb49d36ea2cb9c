DURABILITY := $(T)/durability
durability_src := tests/scenarios/durability/programs
durability_inputs := tests/scenarios/safety/programs/scenario.h $(SIM)/libcuda.so

DURABILITY_PROGRAMS := $(addprefix $(DURABILITY)/,storm load stalls obstacle.so writer writer_tsan)
TEST_PROGRAMS += $(DURABILITY_PROGRAMS)

$(DURABILITY)/%: $(durability_src)/%.c $(durability_inputs)
	$(scenario_cc) -lcuda -ldl
$(DURABILITY)/obstacle.so: $(durability_src)/obstacle.c
	$(scenario_cc) -shared -fPIC

writer_sources := $(durability_src)/writer.c tests/scenarios/safety/programs/scenario.h \
    $(wildcard trace/*/*.h) $(filter-out %/loaded.c,$(wildcard trace/write/*.c)) \
    $(patsubst %,trace/format/%.c,index merge path record)
$(DURABILITY)/writer: $(writer_sources)
	$(scenario_cc) -lzstd
$(DURABILITY)/writer_tsan: $(writer_sources)
	$(scenario_cc) -fsanitize=thread -lzstd

# Each of the five endings gets a fifth of the kills. Pass a KILL_SEED that was printed to repeat
# its moments.
KILLS ?= 1000
KILL_SEED ?= $(shell date +%s)
.PHONY: kill-check
kill-check: all $(SIM_LIBS) $(DURABILITY)/storm $(T)/suites-durability
	KILLS_EACH=$$(($(KILLS) / 5)) KILL_SEED=$(KILL_SEED) \
	    $(T)/suites-durability --filter 'kills/*' --verbose $(TEST_FLAGS)
