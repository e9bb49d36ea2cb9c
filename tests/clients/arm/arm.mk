arm_src := tests/clients/arm/programs
arm_runtime := $(abspath $(ARM_OUTSIDE))/nvidia/nvidia/cu13/lib

# These are made by the cross-build, whose own $(T) is under $(ARM).
emulated_folders := routes safety memory durability keep nvtx reach python
emulated_programs = $(filter-out %_asan %_tsan,$(filter $(emulated_folders:%=$(T)/%/%),$(QUICK_PROGRAMS))) \
    $(addprefix $(T)/arm/,hazards wide_memos hide_emulator.so) \
    $(if $(wildcard $(arm_runtime)),$(T)/arm/real_shared $(T)/arm/real_static)

.PHONY: emulated-programs emulated
emulated-programs: all $(SIM_LIBS) $(emulated_programs)

$(T)/arm/hazards: $(arm_src)/hazards.c $(SIM)/libcuda.so
	$(scenario_cc) -fno-omit-frame-pointer -fno-optimize-sibling-calls \
	    -mbranch-protection=bti+pac-ret+b-key -lcuda
$(T)/arm/wide_memos: $(arm_src)/wide_memos.c $(B)/libtrace.a \
    $(call objects_of,preload/stack/memo.c preload/stack/guess.c)
	$(scenario_cc) $(filter %.o,$^) $(B)/libtrace.a
$(T)/arm/hide_emulator.so: $(arm_src)/hide_emulator.c
	$(scenario_cc) -shared -fPIC
$(T)/arm/real_shared: tests/clients/nvidia/programs/any_runtime.c
	$(scenario_cc) $(arm_runtime)/libcudart.so.13 -Wl,-rpath,$(arm_runtime),--disable-new-dtags
$(T)/arm/real_static: tests/clients/nvidia/programs/any_runtime.c
	$(scenario_cc) $(arm_runtime)/libcudart_static.a -ldl -lrt

$(T)/arm/emulate: $(arm_src)/emulate.c
	$(scenario_cc) -static -s

.SECONDEXPANSION:
$(T)/suites-emulated: $$(call suite_objects,$(emulated_folders))
	$(link_suites)

emulated: $(T)/arm/emulate $(T)/suites-emulated
	+@$(arm_make) emulated-programs $(ARM_DEB) $(if $(wildcard build/outside/toolchain/aarch64/packages.txt),$(ARM_WHEEL))
	tests/clients/arm/mirror $(ARM) $(ARM_ROOT) $<

ifneq ($(and $(filter x86_64,$(ARCH)),$(wildcard $(ARM_OUTSIDE)/packages.txt)),)
TEST_PROGRAMS += emulated
endif
