# `make workloads` builds each workload as build/workloads/NAME-COMPILER-LEVEL, such as
# stream-clang-O3. They are what perfd looks at, so CFLAGS and sanitizers do not apply to them.

WORKLOAD_LEVELS := O2 O3
WORKLOAD_FLAGS := -g $(WARNINGS) -iquote . -pthread
WORKLOAD_TRUTH := $(BUILD)/workloads/truth.o
WORKLOAD_SOURCES := $(filter-out workloads/truth.%,$(wildcard workloads/*))

$(BUILD)/workloads/stream-%: WORKLOAD_EXTRA := -fopenmp
$(BUILD)/workloads/nbody-%: WORKLOAD_EXTRA := -fno-math-errno

$(WORKLOAD_TRUTH): workloads/truth.c workloads/truth.h
	@mkdir -p $(WORKLOAD_LEVELS:%=$(@D)/modules/%)
	gcc -O2 $(WORKLOAD_FLAGS) -c -o $@ $<

# The arguments are a source suffix, a compiler's name, its command and a level. What has no
# compiler is left out, and its tests skip.
define workload_rule
WORKLOADS += $(if $(shell command -v $(firstword $3)), \
	$(patsubst workloads/%.$1,$(BUILD)/workloads/%-$2-$4,$(filter %.$1,$(WORKLOAD_SOURCES))))
$(BUILD)/workloads/%-$2-$4: workloads/%.$1 $(WORKLOAD_TRUTH)
	$3 -$4 $$(WORKLOAD_FLAGS) $$(WORKLOAD_EXTRA) -o $$@ $$^ -lm
endef

$(foreach level,$(WORKLOAD_LEVELS), \
	$(eval $(call workload_rule,c,gcc,gcc,$(level))) \
	$(eval $(call workload_rule,c,clang,$(CLANG),$(level))) \
	$(eval $(call workload_rule,cpp,gcc,g++,$(level))) \
	$(eval $(call workload_rule,cpp,clang,$(CLANG) --driver-mode=g++,$(level))) \
	$(eval $(call workload_rule,f90,gcc,gfortran -cpp -J $$(@D)/modules/$(level),$(level))))

# clang's OpenMP runtime is a package of its own.
WORKLOADS_WITHOUT_OPENMP := $(if $(wildcard $(shell $(CLANG) -print-file-name=include/omp.h \
	2>/dev/null)),,$(BUILD)/workloads/stream-clang-%)

.PHONY: workloads
workloads: $(filter-out $(WORKLOADS_WITHOUT_OPENMP),$(WORKLOADS))
