# What a fresh machine needs, and the goals that a new user starts with.

# Installs the missing ones among the build's packages and $1 as root; otherwise it names them.
provide_packages = scripts/packages provide $(BUILD_PACKAGES) $1

# A second make, since this one asked pkg-config before the packages came. It uses every CPU,
# unless the caller chose a number of jobs.
MAKE_FOR_CALLER = scripts/build-for-caller $(BUILD) $(MAKE) --no-print-directory \
	--output-sync=target $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# Two makes at once would write the same files.
ifneq ($(filter bench demo fuzz install lint test test-ecosystem test-sanitized,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

# The arguments are pkg-config's libraries, headers of others, and the packages that hold them.
check_requirements = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' CLANG='$(CLANG)' BPFTOOL='$(BPFTOOL)' \
	PKG_CONFIG='$(PKG_CONFIG)' LIBRARIES='$1' HEADERS='$2' PACKAGES='$3' scripts/check-requirements

$(BUILD)/requirements: Makefile
	@$(call check_requirements,$(LIBRARIES),$(LIBRARY_HEADERS),$(BUILD_PACKAGES))
	@mkdir -p $(@D)
	@touch $@

# `sudo make demo` profiles a workload; `sudo make demo PID=4242`, a job of the caller's.
DURATION ?= 5s

.PHONY: demo ci-packages
demo:
	@$(provide_packages)
	+@$(MAKE_FOR_CALLER) --silent all $(BUILD)/workloads/stencil-gcc-O2
	@scripts/demo $(BUILD) '$(DURATION)' '$(PID)'

ci-packages:
	@$(call provide_packages,$(TEST_PACKAGES) $(LINT_PACKAGES))

# What is missing is named before the first compiler runs.
$(BUILD)/obj/bpf/sampler.bpf.o: $(BUILD)/settings
