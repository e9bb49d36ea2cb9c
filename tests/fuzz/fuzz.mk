# `make fuzz` runs libFuzzer over the reader, the model and the reports. It keeps its corpus in
# $(FUZZ)/corpus, and leaves any input that fails in $(FUZZ); to repeat the failure, give that file
# to fuzz_trace.

FUZZ := $(B)/fuzz
FUZZ_SECONDS ?= 900
FUZZ_CC ?= clang
# The modes supply the magic numbers, so tracing comparisons would only slow the fuzzer.
FUZZ_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=fuzzer,address,undefined \
    -fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp

# The page's assets are only data, so the product's own object serves.
fuzz_sources := $(filter-out decoder/cli/% decoder/output/page/assets.c,trace/write/pack.c \
    $(call sources_in,tests/fuzz decoder trace/format trace/read))
fuzz_objects := $(patsubst %.c,$(FUZZ)/obj/%.o,$(fuzz_sources)) $(B)/obj/decoder/output/page/assets.o

$(FUZZ)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(GT_CPPFLAGS) -std=gnu11 $(WARNINGS) $(FUZZ_CFLAGS) -MMD -MP -c $< -o $@

$(FUZZ)/fuzz_trace: $(fuzz_objects)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -o $@ $^ $(DECODER_LIBS)

# The seeds are the golden traces, and some inputs for each other mode.
.PHONY: fuzz
fuzz: $(FUZZ)/fuzz_trace
	python3 -B tests/fuzz/seeds.py $(FUZZ)/corpus
	ASAN_OPTIONS=quarantine_size_mb=64 $< -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=20 \
	    -rss_limit_mb=512 -malloc_limit_mb=64 -entropic_scale_per_exec_time=1 \
	    -print_final_stats=1 -artifact_prefix=$(FUZZ)/ $(FUZZ)/corpus tests/golden

-include $(fuzz_objects:.o=.d)
