# The simulated CUDA stack. Needs B, CC, WARNINGS and CUDA_CPPFLAGS; gives SIM and SIM_LIBS.
# To lint these sources, make $(SIM_GENERATED) and add $(SIM_CPPFLAGS).

NM ?= nm
OBJCOPY ?= objcopy

SIM := $(B)/sim
SIM_LIBS := $(addprefix $(SIM)/, \
    libcuda.so.1 libcuda.so old/libcuda.so.1 fast/libcuda.so.1 wsl/libcuda.so.1.1 \
    libcudart.so.13 libcudart.so libcudart.so.12 unversioned/libcudart.so.13 libcudart_static.a \
    libcupti.so.13 libnvidia-ml.so.1)
SIM_GENERATED := $(patsubst %,$(SIM)/include/sim_%.inc, \
    driver_errors runtime_errors cupti_errors callbacks)
SIM_CPPFLAGS := -I$(SIM)/include

sim_src := tests/sim
sim_obj := $(SIM)/obj
sim_objects = $(patsubst $(sim_src)/%.c,$(sim_obj)/$(2)%.o,$(wildcard $(sim_src)/$(1)/*.c))
sim_driver := $(call sim_objects,driver)
sim_runtime := $(call sim_objects,runtime)
sim_inputs := $(wildcard $(sim_src)/*.h $(sim_src)/*/*.h) $(sim_src)/sim.mk $(SIM_GENERATED)

# The per-thread forms of the runtime's calls have no prototypes outside NVIDIA's own build.
sim_compile = mkdir -p $(@D) && $(CC) -std=gnu11 -O1 -fPIC -D_GNU_SOURCE $(WARNINGS) \
    -Wno-missing-prototypes $(CUDA_CPPFLAGS) $(SIM_CPPFLAGS) -c $< -o $@
sim_link = mkdir -p $(@D) && $(CC) -shared -pthread -Wl,-soname,$(@F) -Wl,-Bsymbolic -Wl,-z,defs \
    -o $@ $(filter %.o,$^)
sim_needs_driver = -Wl,--no-as-needed $(SIM)/libcuda.so.1 -Wl,-rpath,'$$ORIGIN'

# Tables of names come from NVIDIA's headers: $(call sim_names,HEADER,PREFIX,PATTERN).
sim_names = mkdir -p $(@D) && $(CC) $(CUDA_CPPFLAGS) -E -P -include $(1) -xc /dev/null | \
    sed -n 's/^ *$(2)\($(3)[A-Za-z0-9_]*\) *=.*/NAME(\1)/p' >$@.tmp && test -s $@.tmp && mv $@.tmp $@

$(SIM)/include/sim_driver_errors.inc:
	$(call sim_names,cuda.h,,CUDA_ERROR_)
$(SIM)/include/sim_runtime_errors.inc:
	$(call sim_names,driver_types.h,,cudaError)
$(SIM)/include/sim_cupti_errors.inc:
	$(call sim_names,cupti_result.h,,CUPTI_ERROR_)
$(SIM)/include/sim_callbacks.inc:
	$(call sim_names,cupti_driver_cbid.h,CUPTI_DRIVER_TRACE_CBID_,cu)

$(sim_obj)/%.o: $(sim_src)/%.c $(sim_inputs)
	$(sim_compile) -g
$(sim_obj)/static/%.o: $(sim_src)/%.c $(sim_inputs)
	$(sim_compile) -fvisibility=hidden
$(sim_obj)/old_settings.o: $(sim_src)/driver/settings.c $(sim_inputs)
	$(sim_compile) -g -DDEFAULT_DRIVER_VERSION=12020
$(sim_obj)/version_12.o: $(sim_src)/runtime/version.c $(sim_inputs)
	$(sim_compile) -g -DSIM_RUNTIME_VERSION=12080
$(sim_obj)/fast_driver.o: $(sim_src)/fast_driver.c $(sim_inputs)
	$(sim_compile) -g -O2

$(SIM)/libcuda.so.1: $(sim_driver)
	$(sim_link) -ldl
$(SIM)/old/libcuda.so.1: $(filter-out %/settings.o,$(sim_driver)) $(sim_obj)/old_settings.o \
                         $(sim_src)/driver/old.map
	$(sim_link) -ldl -Wl,--version-script=$(sim_src)/driver/old.map
$(SIM)/fast/libcuda.so.1: $(sim_obj)/fast_driver.o
	$(sim_link)
$(SIM)/wsl/libcuda.so.1.1: $(sim_obj)/wsl_driver.o
	$(sim_link)

$(SIM)/libcudart.so.13: $(sim_runtime)
	$(sim_link) -ldl -Wl,--default-symver
$(SIM)/libcudart.so.12: $(filter-out %/version.o,$(sim_runtime)) $(sim_obj)/version_12.o
	$(sim_link) -ldl -Wl,--default-symver
$(SIM)/unversioned/libcudart.so.13: $(sim_runtime)
	$(sim_link) -ldl

# As in NVIDIA's archive, there is one object, and all but the API is named libcudart_static_*.
$(sim_obj)/cudart_static.o: $(call sim_objects,runtime,static/)
	$(CC) -r -nostdlib -o $@.whole $^
	$(NM) --defined-only $@.whole | awk '$$3 !~ /^(__)?cuda|^[.$$]/ { print $$3, "libcudart_static_" $$3 }' | \
	    sort -u >$@.names
	$(OBJCOPY) --redefine-syms=$@.names $@.whole $@
$(SIM)/libcudart_static.a: $(sim_obj)/cudart_static.o
	rm -f $@ && $(AR) rcs $@ $<

# The driver keeps pointers into CUPTI, so it must never be unloaded.
$(SIM)/libcupti.so.13: $(call sim_objects,cupti) $(SIM)/libcuda.so.1
	$(sim_link) $(sim_needs_driver) -Wl,--default-symver -Wl,-z,nodelete
$(SIM)/libnvidia-ml.so.1: $(sim_obj)/nvml.o $(SIM)/libcuda.so.1
	$(sim_link) $(sim_needs_driver)

$(SIM)/libcuda.so: $(SIM)/libcuda.so.1
	ln -sf $(<F) $@
$(SIM)/libcudart.so: $(SIM)/libcudart.so.13
	ln -sf $(<F) $@

include $(sim_src)/math/math.mk

.PHONY: sim
sim: $(SIM_LIBS)
