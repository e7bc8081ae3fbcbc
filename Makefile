# `make` builds build/perfd and installs nothing. Each other goal has its file in mk/.

VERSION := 0.1.0
BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
PKG_CONFIG ?= pkg-config

# Debian 12 packages, by what needs them.
BUILD_PACKAGES := gcc libc6-dev make pkg-config clang bpftool libbpf-dev libelf-dev libdw-dev \
	libzydis-dev libiberty-dev libglib2.0-dev libsqlite3-dev libjansson-dev libzstd-dev \
	liblzma-dev zlib1g-dev libcap-dev libseccomp-dev libsystemd-dev libdebuginfod-dev libncurses-dev
TEST_PACKAGES := tmux valgrind libcriterion-dev g++ gfortran libomp-dev binutils lld mold dwz llvm-19 xz-utils \
	golang-go
GUEST_PACKAGES := qemu-system-arm qemu-system-x86 cpio binutils lld
CLUSTER_PACKAGES := python3 lammps lammps-examples openmpi-bin slurm-wlm munge libpmix-dev iproute2
DEB_PACKAGES := build-essential debhelper help2man lintian
FUZZ_PACKAGES := libclang-rt-dev g++
LINT_PACKAGES := node-typescript eslint node-js-yaml clang-format clang-tidy shellcheck flake8 mypy
ECOSYSTEM_PACKAGES := chromium python3 golang-go valgrind curl jq systemd
# Unpacked into the build folder, since installing them would start a server.
ECOSYSTEM_UNPACKED_PACKAGES := prometheus
BENCH_PACKAGES := libopenblas0-pthread chromium python3 linux-perf python3-dbg lammps lammps-examples hpcc \
	gromacs nodejs
# The `commands` benchmark also uses postgresql-15 if it is there. Installing it starts a server.

LIBRARIES := glib-2.0 libbpf libelf libdw sqlite3 jansson libzstd liblzma zlib libcap libseccomp \
	libsystemd
# Of the libraries that pkg-config does not know.
LIBRARY_HEADERS := Zydis/Zydis.h libiberty/demangle.h elfutils/debuginfod.h curses.h

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror
PERFD_CPPFLAGS := -D_GNU_SOURCE -DPERFD_VERSION='"$(VERSION)"' -iquote . -isystem $(BUILD)/generated \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
PERFD_LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) \
	-lncursesw -lZydis -liberty -lm
COMPILE = $(CC) -std=gnu17 $(WARNINGS) $(PERFD_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS)

LAYERS := base symbolize analyze store daemon cli
SOURCES := $(sort $(shell find $(LAYERS) -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
MAIN_OBJECT := $(BUILD)/obj/cli/main.o

.PHONY: all clean FORCE
.DELETE_ON_ERROR:

all: $(BUILD)/perfd

$(BUILD)/perfd: $(MAIN_OBJECT) $(BUILD)/libperfd.a
	$(LINK) -o $@ $^ $(PERFD_LIBS)

$(BUILD)/libperfd.a: $(filter-out $(MAIN_OBJECT),$(OBJECTS))
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/obj/%.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# This file changes only when the compiler or its flags do. It knows a compiler by its version
# and target rather than by name, so that a wrapper such as ccache rebuilds nothing.
$(BUILD)/settings: export SETTINGS = $(filter -%,$(COMPILE)) $(PERFD_CPPFLAGS) $(LDFLAGS)
$(BUILD)/settings: FORCE | $(BUILD)/requirements
	@now="$$($(CC) -dumpversion) $$($(CC) -dumpmachine) $$SETTINGS"; \
		[ "$$now" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$now" >$@

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(OBJECTS:.o=.d)
