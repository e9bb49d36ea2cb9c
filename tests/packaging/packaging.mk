TEST_PROGRAMS += $(help_files) $(B)/demo/leaky_simulated $(if $(shell command -v dpkg-shlibdeps),$(DEB))

toolchain := build/outside/toolchain
old_glibc := $(T)/packaging/glibc-2.28

ifneq ($(wildcard $(toolchain)/packages.txt),)
TEST_PROGRAMS += $(WHEEL) $(old_glibc)/demo/leaky_simulated
endif

# The example and the simulated stack once more, for the oldest glibc that the wheel runs on.
$(old_glibc)/demo/leaky_simulated: $(B)/demo/leaky_simulated $(SIM_LIBS)
	$(MAKE) --no-print-directory B=$(old_glibc) WERROR= CC=$(toolchain)/prefix/bin/$(ARCH)-conda-linux-gnu-gcc \
	    $@ $(addprefix $(old_glibc)/sim/,libcuda.so.1 libcupti.so.13)

# The suites that try the recorder hardest, with the wheel's command and library in place of the
# build's: another compiler made them, against another glibc.
WHEEL_SUITES := routes|events|cupti*|safe_*|same_stacks|known_bugs|library|run|python_frames|ranges|stored_names
wheel_root := $(abspath $(B))/wheel/unpacked

.PHONY: check-wheel
check-wheel: all $(WHEEL) $(SIM_LIBS) $(TEST_PROGRAMS) $(T)/suites
	rm -rf $(wheel_root)
	PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-index --target $(wheel_root) $(WHEEL)
	GPUTRACE_UNDER_TEST=$(wheel_root)/bin GPUTRACE_LIBRARY=$(wheel_root)/libexec/gputrace/libgputrace.so \
	    $(T)/suites --filter '@($(WHEEL_SUITES))/*' $(TEST_FLAGS)
