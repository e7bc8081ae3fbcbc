# `make fuzz` runs each target in tests/fuzz/ under libFuzzer, ASan and UBSan.
# `make fuzz SECONDS=600 TARGETS='image flow'` runs those, for that long each.

SECONDS := 30
FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
TARGETS := $(FUZZ_TARGETS)
FUZZ_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all
FUZZ_SEED_PROGRAMS := $(addprefix $(BUILD)/workloads/,stencil-gcc-O2 nbody-clang-O3 hash-gcc-O3)
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/fuzz/*.c))

# These are made by a second make, whose BUILD is the first one's BUILD/fuzz.
$(FUZZ_TARGETS:%=$(BUILD)/fuzz_%): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.o \
		$(BUILD)/obj/tests/fuzz/target.o $(BUILD)/libperfd.a
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(PERFD_LIBS)

$(BUILD)/seeds: $(BUILD)/obj/tests/fuzz/seeds.o $(BUILD)/libperfd.a
	$(LINK) -o $@ $^ $(PERFD_LIBS)

.PHONY: fuzz
fuzz:
	@$(call provide_packages,$(FUZZ_PACKAGES))
	+@$(MAKE_FOR_CALLER) all $(FUZZ_SEED_PROGRAMS)
	+@$(MAKE_FOR_CALLER) BUILD=$(BUILD)/fuzz CC='$(CLANG)' CFLAGS='$(FUZZ_CFLAGS)' \
		$(BUILD)/fuzz/seeds $(TARGETS:%=$(BUILD)/fuzz/fuzz_%)
	@scripts/build-for-caller $(BUILD) tests/fuzz/run.sh $(BUILD) '$(SECONDS)' '$(TARGETS)' \
		$(FUZZ_SEED_PROGRAMS)

-include $(FUZZ_OBJECTS:.o=.d)
