# `make arm` cross-builds for aarch64 into $(B)/aarch64, and `make arm-deb` and `make arm-wheel` make
# the packages there. On an Arm machine, plain `make`, `make deb` and `make wheel` do that instead.

ARM := $(B)/aarch64
ARM_OUTSIDE := build/outside/arm
ARM_ROOT := $(abspath $(ARM_OUTSIDE))/root
arm_tool = aarch64-linux-gnu-$(1)
arm_make = $(MAKE) $(again) B=$(ARM) CC='$(call arm_tool,gcc) --sysroot=$(ARM_ROOT)' \
    CXX='$(call arm_tool,g++) --sysroot=$(ARM_ROOT)' AR=$(call arm_tool,ar) NM=$(call arm_tool,nm) \
    OBJCOPY=$(call arm_tool,objcopy) EMULATOR='qemu-aarch64 -L $(ARM_ROOT)' \
    FOREIGN_PACKAGES=$(ARM_OUTSIDE)/packages

ARM_DEB := $(ARM)/dist/gputrace_$(VERSION)_arm64.deb
ARM_WHEEL := $(ARM)/dist/gputrace-$(VERSION)-py3-none-manylinux_2_34_aarch64.whl

.PHONY: arm arm-deb arm-wheel
arm: deps
	@scripts/install-deps arm
	+@$(arm_make) all

arm-deb: arm
	+@$(arm_make) $(ARM_DEB)

arm-wheel: arm
	@scripts/install-deps arm-wheel
	+@$(arm_make) $(ARM_WHEEL)
