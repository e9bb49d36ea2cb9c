# Builds the files that are installed beside the binaries, and defines `make install`,
# `make uninstall`, `make deb` and `make wheel`.

VERSION := $(shell sed -n 's/.* GT_VERSION "\(.*\)"/\1/p' decoder/base/version.h)
PREFIX ?= /usr/local
# Where under the prefix the Python package goes. If this is empty, the package is left out.
PYTHON_DIR ?= lib/python3/dist-packages

cmake_files := $(addprefix $(B)/cmake/gputrace/,gputraceConfig.cmake gputraceConfigVersion.cmake)
help_files := $(addprefix $(B)/help/gputrace.,1 bash zsh fish)
manual := README.md CONTRIBUTING.md $(sort $(shell find docs -type f))
examples := $(wildcard examples/*.* examples/*/*.*)
dist_info := gputrace-$(VERSION).dist-info
python_metadata := $(addprefix $(B)/metadata/,METADATA entry_points.txt)
python_sources := $(sort $(shell find python/gputrace -type f ! -path '*/__pycache__/*'))

.PHONY: install uninstall deb wheel
all: $(cmake_files) $(help_files) $(python_metadata)

$(B)/cmake/gputrace/%: packaging/cmake/%
	install -D -m 644 $< $@

$(B)/cmake/gputrace/%: packaging/cmake/%.in decoder/base/version.h
	mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/' $< >$@

# The command fills in the templates of the man page and the completions from its tables of options.
$(help_files): $(B)/help/%: packaging/help/%.in $(B)/gputrace
	mkdir -p $(@D) && $(EMULATOR) $(B)/gputrace fill-help-template <$< >$@

# pytest finds the plugin by these. They come from pyproject.toml, with no need for Python here.
$(B)/metadata/METADATA: pyproject.toml decoder/base/version.h
	mkdir -p $(@D) && printf 'Metadata-Version: 2.1\nName: gputrace\nVersion: $(VERSION)\n' >$@
	sed -n 's/^description = "\(.*\)"/Summary: \1/p' $< >>$@

$(B)/metadata/entry_points.txt: pyproject.toml
	mkdir -p $(@D) && sed -n '/^\[project\.entry-points\./,/^$$/{s/project\.entry-points\.//;s/"//g;p}' $< >$@

# Each entry is SOURCE:DESTINATION. The command finds its library, and the CMake package finds the
# command, by these relative paths.
installed_programs := $(B)/gputrace:bin/gputrace
installed_files := $(B)/libgputrace.so:libexec/gputrace/libgputrace.so \
    $(foreach file,$(cmake_files),$(file):share/cmake/gputrace/$(notdir $(file))) \
    $(B)/help/gputrace.1:share/man/man1/gputrace.1 \
    $(B)/help/gputrace.bash:share/bash-completion/completions/gputrace \
    $(B)/help/gputrace.zsh:share/zsh/site-functions/_gputrace \
    $(B)/help/gputrace.fish:share/fish/vendor_completions.d/gputrace.fish \
    $(foreach file,LICENSE NOTICE $(manual) $(examples),$(file):share/doc/gputrace/$(file))
own_folders := libexec/gputrace share/cmake/gputrace share/doc/gputrace

ifneq ($(PYTHON_DIR),)
installed_files += $(foreach file,$(python_sources),$(file):$(file:python/%=$(PYTHON_DIR)/%)) \
    $(foreach file,$(python_metadata),$(file):$(PYTHON_DIR)/$(dist_info)/$(notdir $(file)))
own_folders += $(PYTHON_DIR)/gputrace $(PYTHON_DIR)/$(dist_info)
endif

# Not every shell expands the tilde in PREFIX=~/.local.
expanded_prefix = $(if $(filter ~/%,$(firstword $(PREFIX))),$(PREFIX:~/%=$(HOME)/%),$(PREFIX))

# The path goes through the environment, so that spaces and quotes in it need no escaping.
install uninstall: export INSTALL_ROOT = $(DESTDIR)$(expanded_prefix)
install_each = for pair in $(2); do \
    install -D -m $(1) "$${pair%:*}" "$$INSTALL_ROOT/$${pair\#\#*:}" || exit; done

install: all
	@$(call install_each,755,$(installed_programs))
	@$(call install_each,644,$(installed_files))
	@echo "Installed gputrace $(VERSION) under $$INSTALL_ROOT"
	@$(if $(PYTHON_DIR),echo "The Python package is in $$INSTALL_ROOT/$(PYTHON_DIR); add that to PYTHONPATH if need be")

uninstall:
	@for pair in $(installed_programs) $(installed_files); do \
	    rm -f "$$INSTALL_ROOT/$${pair##*:}" || exit; done
	@for folder in $(own_folders); do \
	    [ ! -d "$$INSTALL_ROOT/$$folder" ] || \
	    find "$$INSTALL_ROOT/$$folder" '(' -name '*.pyc' -o -type d -empty ')' -delete; done
	@echo "Removed gputrace from $$INSTALL_ROOT"

DEB_ARCH := $(if $(filter aarch64,$(ARCH)),arm64,amd64)
DEB := $(B)/dist/gputrace_$(VERSION)_$(DEB_ARCH).deb
WHEEL := $(B)/dist/gputrace-$(VERSION)-py3-none-manylinux_$(if $(filter aarch64,$(ARCH)),2_34,2_28)_$(ARCH).whl
package_inputs := $(foreach pair,$(installed_programs) $(installed_files),$(firstword $(subst :, ,$(pair))))

deb: deps
	@$(MAKE) $(again) $(DEB)

$(DEB): $(package_inputs) $(wildcard packaging/deb/*)
	rm -rf $(B)/deb
	$(MAKE) --no-print-directory install DESTDIR=$(B)/deb/debian/gputrace PREFIX=/usr \
	    PYTHON_DIR=lib/python3/dist-packages
	packaging/deb/build $(B)/deb $(VERSION) $(DEB_ARCH) $@ $(FOREIGN_PACKAGES)

# The wheel uses its own compiler and libraries, so it is built from the sources and not from $(B).
wheel:
	@scripts/install-deps wheel
	@$(MAKE) --no-print-directory $(WHEEL)

$(WHEEL): $(shell find trace cupti preload decoder packaging -type f ! -name '*.pyc') Makefile \
          pyproject.toml $(filter-out $(B)/%,$(package_inputs))
	GPUTRACE_WHEEL=portable GPUTRACE_WHEEL_ARCH=$(ARCH) GPUTRACE_WHEEL_BUILD=$(B)/wheel \
	    python3 -m pip wheel --quiet --no-index --find-links build/outside/wheelhouse --wheel-dir $(@D) .
	@echo "Built $@"
