# The targets that install what they need. CUDA_CPPFLAGS is settled when make starts, so each runs
# make again once the headers are there.

again = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: deps demo run-demo test lint run-linters check-sanitized

deps:
	@scripts/install-deps build

demo: deps
	@echo 'Building gputrace and the example.'
	@$(MAKE) $(again) --silent run-demo

run-demo: all $(B)/demo/leaky_simulated \
          $(addprefix $(SIM)/,libcuda.so.1 libcupti.so.13 libnvidia-ml.so.1)
	@scripts/demo $(B)

$(B)/demo/leaky_simulated: examples/leaky_simulated.c $(SIM)/libcudart.so
	$(scenario_cc) -lcudart

test: deps
	@scripts/install-deps test
	@$(MAKE) $(again) check

# A test folder's .mk may add to LINT_CPPFLAGS what its programs need in order to compile.
LINT_CPPFLAGS += -DBUILD_DIR='"build"' -DSOURCE_DIR='"."' -DSANITIZER_REPORTS='"."'

lint: deps
	@scripts/install-deps test lint
	@$(MAKE) $(again) run-linters

run-linters: $(SIM_GENERATED)
	@scripts/lint -std=gnu11 $(GT_CPPFLAGS) $(SIM_CPPFLAGS) $(LINT_CPPFLAGS)

# The suites again, with the command built under ASan and UBSan. With gcc, UBSan ignores log_path.
# The packages hold a command of their own, so their suite is left out.
sanitized := $(abspath $(B))/sanitized
SANITIZER_CC ?= clang
SANITIZER_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined \
    -fno-sanitize-recover=all

$(sanitized)/options.o: scripts/sanitizer_options.c
	@mkdir -p $(@D)
	$(SANITIZER_CC) -DSANITIZER_REPORTS='"$(sanitized)/reports"' -c $< -o $@

check-sanitized: all $(SIM_LIBS) $(TEST_PROGRAMS) $(T)/suites $(sanitized)/options.o
	@$(MAKE) --no-print-directory B=$(sanitized) CC=$(SANITIZER_CC) CFLAGS='$(SANITIZER_CFLAGS)' \
	    LDFLAGS=$(sanitized)/options.o $(sanitized)/gputrace
	@rm -rf $(sanitized)/reports && mkdir -m 1777 $(sanitized)/reports
	GPUTRACE_UNDER_TEST=$(sanitized) GPUTRACE_LIBRARY=$(abspath $(B))/libgputrace.so \
	    $(T)/suites --filter '!(packages)/*' $(TEST_FLAGS); status=$$?; \
	for report in $(sanitized)/reports/*; do \
	    if [ -e "$$report" ]; then cat "$$report"; status=1; fi; \
	done; exit $$status
