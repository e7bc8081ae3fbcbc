# The BPF program is compiled once for any kernel, and built into the binary as a skeleton.

TARGET_TRIPLE := $(shell $(CC) -dumpmachine 2>/dev/null)
BPF_ARCH := $(if $(filter aarch64%,$(TARGET_TRIPLE)),arm64,x86)
BPF_FLAGS := -target bpf -mcpu=v3 -std=gnu17 -O2 -g $(WARNINGS) -D__TARGET_ARCH_$(BPF_ARCH) -iquote . \
	$(BPF_INCLUDES) -idirafter /usr/include/$(shell $(CC) -print-multiarch 2>/dev/null)
BPF_SKELETON := $(BUILD)/generated/sampler.skel.h

$(BUILD)/obj/bpf/sampler.bpf.o: bpf/sampler.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -MMD -MP -c -o $@ $<

# Linking drops the DWARF, and keeps the BTF that relocation needs.
$(BPF_SKELETON): $(BUILD)/obj/bpf/sampler.bpf.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen object $(<:.bpf.o=.linked.o) $<
	$(BPFTOOL) gen skeleton $(<:.bpf.o=.linked.o) name sampler_bpf > $@

$(BUILD)/obj/daemon/events/program.o: $(BPF_SKELETON)

-include $(BUILD)/obj/bpf/sampler.bpf.d
