# `make bench` runs every benchmark beside its peer; `make bench BENCH='a b'`, some of them.
# `make stress` runs the trials of tests/bench/stress.py in the same way.
# SCALE=10 runs ten times as long, for narrower error bars.

SCALE ?= 1
BENCH_SOURCES := $(wildcard tests/bench/*.c)
BENCH_PROGRAMS := $(BENCH_SOURCES:tests/bench/%.c=$(BUILD)/bench/%)

$(BENCH_PROGRAMS): $(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(BUILD)/libperfd.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(PERFD_LIBS)

.PHONY: bench stress
bench stress:
	@$(call provide_packages,$(TEST_PACKAGES) $(BENCH_PACKAGES))
	+@$(MAKE_FOR_CALLER) --silent all workloads $(BENCH_PROGRAMS)
	@python3 -B tests/bench/run.py --build $(BUILD) --scale $(SCALE) $(BENCH) \
		$(if $(filter stress,$@),--stress)

-include $(BENCH_SOURCES:%.c=$(BUILD)/obj/%.d)
