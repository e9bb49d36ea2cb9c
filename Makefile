# `make` builds build/libgputrace.so and build/gputrace, and installs nothing.
# `make demo` and `make test` first install what is missing; `make deps` installs what the build needs.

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
GT_CFLAGS = -std=gnu11 $(WARNINGS) $(CFLAGS)

objects_of = $(patsubst %.c,$(B)/obj/%.o,$(1))
trace_objects := $(call objects_of,$(wildcard trace/*.c))
preload_objects := $(call objects_of,$(wildcard preload/*.c cupti/*.c))
decoder_objects := $(call objects_of,$(wildcard decoder/*.c decoder/*/*.c))
DECODER_LIBS := -ldw -lelf -ljansson -lzstd -l:libstdc++.so.6 -lm -pthread

.PHONY: all check-build-needs clean
.DELETE_ON_ERROR:
all: $(B)/libgputrace.so $(B)/gputrace $(B)/cmake/gputrace/gputraceConfig.cmake

check-build-needs:
	@CC='$(CC)' CPPFLAGS='$(GT_CPPFLAGS)' scripts/check-build-needs

# Static thread-local storage: reaching the dynamic kind can call malloc, or take the loader's lock.
$(trace_objects) $(preload_objects): PIC_FLAGS := -fPIC -fvisibility=hidden -ftls-model=initial-exec \
    -fasynchronous-unwind-tables -fno-plt

$(B)/obj/%.o: %.c | check-build-needs
	@mkdir -p $(@D)
	$(CC) $(GT_CPPFLAGS) $(GT_CFLAGS) $(PIC_FLAGS) -MMD -MP -c $< -o $@

$(B)/libtrace.a: $(trace_objects)
	rm -f $@ && $(AR) rcs $@ $^

# zstd is linked in and hidden, so that the program's own copy is neither used nor replaced.
$(B)/libgputrace.so: $(preload_objects) $(B)/libtrace.a preload/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter %.o %.a,$^) -l:libzstd.a -pthread -ldl \
	    -Wl,--exclude-libs,ALL,--version-script=preload/exports.map,-z,defs,-z,now,-z,nodelete

$(B)/gputrace: $(decoder_objects) $(B)/libtrace.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(DECODER_LIBS)

$(B)/cmake/gputrace/%: packaging/cmake/%
	install -D -m 644 $< $@

clean:
	rm -rf $(B)

include $(wildcard decoder/*/*.mk)
include tests/tests.mk
include scripts/targets.mk
-include $(wildcard $(B)/obj/*/*.d $(B)/obj/*/*/*.d $(B)/obj/*/*/*/*.d)
