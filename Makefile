# `make` builds build/libgputrace.so and build/gputrace, and installs nothing.
# `make install`, `make deb` and `make wheel` are in packaging/packaging.mk, and the cross-build
# `make arm` is in packaging/arm/arm.mk.
# `make test` runs the quick tests and `make test-all` runs every test. They and `make demo` first
# install what is missing; `make deps` installs only what the build needs.

B ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra $(if $(WERROR),-Werror)

# The hook table is checked against CUDA 13's headers, whatever version the traced program uses.
CUDA_HOME ?= /usr/local/cuda
WHEEL_INCLUDE := build/wheels/nvidia/cu13/include
toolkit_includes := $(wildcard $(CUDA_HOME)/include $(CUDA_HOME)/extras/CUPTI/include)
CUDA_CPPFLAGS ?= $(addprefix -isystem ,\
    $(if $(wildcard $(WHEEL_INCLUDE)/cuda.h),$(WHEEL_INCLUDE),$(toolkit_includes) $(WHEEL_INCLUDE)))

GT_CPPFLAGS = -I. -D_GNU_SOURCE $(CUDA_CPPFLAGS) $(CPPFLAGS)
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
# Fused multiplications round differently, and a trace must give the same figures on any processor.
arch_flags_aarch64 := -mbranch-protection=standard -ffp-contract=off
GT_CFLAGS = -std=gnu11 $(WARNINGS) $(arch_flags_$(ARCH)) $(CFLAGS)

# For a cross-build, the command that runs the programs that $(CC) makes.
EMULATOR ?=

sources_in = $(sort $(shell find $(1) -name '*.c' '(' ! -path '*/arch/*' -o -path '*/$(ARCH)/*' ')'))
objects_of = $(patsubst %.c,$(B)/obj/%.o,$(1))
trace_objects := $(call objects_of,$(call sources_in,trace))
preload_objects := $(call objects_of,$(call sources_in,preload cupti))
decoder_objects := $(call objects_of,$(call sources_in,decoder))
# The recorder works out its checkpoints with the decoder's model.
model_objects := $(call objects_of,$(call sources_in,decoder/base decoder/model))
DEMANGLER_LIB := -l:libstdc++.so.6
DECODER_LIBS := -ldw -lelf -ljansson -lzstd $(DEMANGLER_LIB) -lm -pthread
COMMAND_LIBS := -lncursesw -levent_extra -levent_core

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(B)/libgputrace.so $(B)/gputrace

# Once, so that `sudo make install` does not need the builder's CUDA_HOME.
$(B)/needs-checked: scripts/check-build-needs
	@scripts/check-build-needs $(CC) $(GT_CPPFLAGS) $(LDFLAGS)
	@mkdir -p $(@D) && touch $@

# Static thread-local storage: reaching the dynamic kind can call malloc, or take the loader's lock.
$(trace_objects) $(preload_objects) $(model_objects): PIC_FLAGS := -fPIC -fvisibility=hidden \
    -ftls-model=initial-exec -fasynchronous-unwind-tables -fno-plt

$(B)/obj/%.o: %.c Makefile | $(B)/needs-checked
	@mkdir -p $(@D)
	$(CC) $(GT_CPPFLAGS) $(GT_CFLAGS) $(PIC_FLAGS) -MMD -MP -c $< -o $@

$(B)/libtrace.a: $(trace_objects)
$(B)/libmodel.a: $(model_objects)
$(B)/libtrace.a $(B)/libmodel.a:
	rm -f $@ && $(AR) rcs $@ $^

# zstd is linked in and hidden, so that the program's own copy is neither used nor replaced.
$(B)/libgputrace.so: $(preload_objects) $(B)/libmodel.a $(B)/libtrace.a preload/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter %.o %.a,$^) -l:libzstd.a -pthread -ldl \
	    -Wl,--exclude-libs,ALL,--version-script=preload/exports.map,-z,defs,-z,now,-z,nodelete

$(B)/gputrace: $(decoder_objects) $(B)/libtrace.a
	$(CC) $(CFLAGS) $(LDFLAGS) $(COMMAND_LDFLAGS) -o $@ $^ $(DECODER_LIBS) $(COMMAND_LIBS)

clean:
	rm -rf $(B)

include decoder/model/model.mk decoder/output/page/page.mk
include packaging/packaging.mk packaging/arm/arm.mk
include tests/tests.mk
include scripts/targets.mk
-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)
