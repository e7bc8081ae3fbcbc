# `make test-guests` runs perfd in two QEMU guests on Debian's kernel: on arm64, which has a PMU
# driver even under emulation, and on x86-64, for what changes a whole machine.

GUEST := $(BUILD)/guest
GUEST_TOOLS := busybox-static jq
ARM64_ROOT = $(abspath $(GUEST)/arm64-root)
ARM64_CC = $(CLANG) --target=aarch64-linux-gnu --sysroot=$(ARM64_ROOT)

$(GUEST)/amd64-root/vmlinuz:
	scripts/unpack-root amd64 $(@D) $(GUEST_TOOLS)

$(GUEST)/arm64-root/vmlinuz: Makefile
	scripts/unpack-root arm64 $(@D) $(GUEST_TOOLS) libgcc-12-dev $(filter %-dev,$(BUILD_PACKAGES))

$(GUEST)/known $(GUEST)/pmu_hog: $(GUEST)/%: tests/programs/%.c $(GUEST)/arm64-root/vmlinuz
	$(ARM64_CC) -O2 -g -fuse-ld=lld -o $@ $<

$(GUEST)/puppet: tests/programs/puppet.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O2 -g -pthread -o $@ $<

.PHONY: guest-programs arm64-perfd test-guests
arm64-perfd: $(GUEST)/arm64-root/vmlinuz
	+PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
	PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(ARM64_ROOT)/usr/share/pkgconfig \
		$(MAKE) BUILD=$(GUEST)/arm64 CC='$(ARM64_CC)' CFLAGS=-O1 LDFLAGS=-fuse-ld=lld \
		BPF_INCLUDES='-idirafter $(ARM64_ROOT)/usr/include/aarch64-linux-gnu' all

guest-programs: all arm64-perfd $(GUEST)/known $(GUEST)/pmu_hog $(GUEST)/puppet \
	$(GUEST)/amd64-root/vmlinuz

test-guests:
	@$(call provide_packages,$(GUEST_PACKAGES))
	+@$(MAKE_FOR_CALLER) guest-programs
	scripts/run-guest arm64 $(GUEST)/arm64-root tests/guest/pmu.sh $(GUEST)/arm64/perfd \
		$(GUEST)/known $(GUEST)/pmu_hog
	scripts/run-guest amd64 $(GUEST)/amd64-root tests/guest/machine.sh $(BUILD)/perfd $(GUEST)/puppet
