# `make workloads` builds each workload as build/workloads/NAME-COMPILER-LEVEL, such as
# stream-clang-O3. They are what perfd looks at, so CFLAGS and sanitizers do not apply to them.

WORKLOAD_FLAGS := -g $(WARNINGS) -iquote . -pthread
WORKLOAD_TRUTH := $(BUILD)/workloads/truth.o
WORKLOAD_SOURCES := $(filter-out workloads/truth.%,$(wildcard workloads/*))

$(BUILD)/workloads/stream-%: WORKLOAD_EXTRA := -fopenmp
$(BUILD)/workloads/nbody-%: WORKLOAD_EXTRA := -fno-math-errno

$(WORKLOAD_TRUTH): workloads/truth.c workloads/truth.h
	@mkdir -p $(@D)
	gcc -O2 $(WORKLOAD_FLAGS) -c -o $@ $<

# The arguments are a source suffix, a compiler's name, its command and a level.
define workload_rule
WORKLOADS += $(patsubst workloads/%.$1,$(BUILD)/workloads/%-$2-$4,$(filter %.$1,$(WORKLOAD_SOURCES)))
$(BUILD)/workloads/%-$2-$4: workloads/%.$1 $(WORKLOAD_TRUTH)
	$3 -$4 $$(WORKLOAD_FLAGS) $$(WORKLOAD_EXTRA) -o $$@ $$^ -lm
endef

$(foreach level,O2 O3, \
	$(eval $(call workload_rule,c,gcc,gcc,$(level))) \
	$(eval $(call workload_rule,c,clang,$(CLANG),$(level))) \
	$(eval $(call workload_rule,cpp,gcc,g++,$(level))) \
	$(eval $(call workload_rule,cpp,clang,$(CLANG) --driver-mode=g++,$(level))) \
	$(eval $(call workload_rule,f90,gcc,mkdir -p $$@.modules && gfortran -cpp -J $$@.modules,$(level))))

.PHONY: workloads
workloads: $(WORKLOADS)
