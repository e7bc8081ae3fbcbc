# `make workloads` also builds each kernel in workloads/advice/ twice, as
# build/workloads/advice/KIND-slow and KIND-fixed. Advice is for x86-64 code only.

ADVICE_KINDS := $(filter-out main,$(basename $(notdir $(wildcard workloads/advice/*.c))))
ADVICE_BUILD := $(BUILD)/workloads/advice
ADVICE_INPUTS := workloads/advice/main.c workloads/advice/kernel.h $(BUILD)/workloads/truth.o

# Scalar unless a kernel asks otherwise, so that a fix changes one thing.
ADVICE_FLAGS := -O2 -fno-tree-vectorize
$(ADVICE_BUILD)/optimize-slow: ADVICE_FLAGS := -O0
$(ADVICE_BUILD)/fma-fixed: ADVICE_FLAGS := -O2 -march=x86-64-v3
$(ADVICE_BUILD)/complex-slow: ADVICE_FLAGS := -O2
$(ADVICE_BUILD)/complex-fixed: ADVICE_FLAGS := -O2 -fcx-fortran-rules
$(ADVICE_BUILD)/wider-slow: ADVICE_FLAGS := -O3
$(ADVICE_BUILD)/wider-fixed $(ADVICE_BUILD)/vectorize-fixed: ADVICE_FLAGS := -O3 -march=x86-64-v3
$(ADVICE_BUILD)/records-fixed: ADVICE_FLAGS := -O3 -march=x86-64-v3
$(ADVICE_BUILD)/mask-slow: ADVICE_FLAGS := -O3 -march=x86-64-v3
$(ADVICE_BUILD)/mask-fixed: ADVICE_FLAGS := -O3 -march=x86-64-v3 -fno-trapping-math
$(ADVICE_BUILD)/precision-% $(ADVICE_BUILD)/tail-%: ADVICE_FLAGS := -O3

define build_advice_workload
@mkdir -p $(@D)
gcc $(ADVICE_FLAGS) $1 -falign-loops=64 $(WORKLOAD_FLAGS) -o $@ $(filter-out %.h,$^)
endef

$(ADVICE_BUILD)/%-slow: workloads/advice/%.c $(ADVICE_INPUTS)
	$(call build_advice_workload,)

$(ADVICE_BUILD)/%-fixed: workloads/advice/%.c $(ADVICE_INPUTS)
	$(call build_advice_workload,-DFIXED)

ifneq ($(filter x86_64-%,$(shell gcc -dumpmachine 2>/dev/null)),)
workloads: $(foreach kind,$(ADVICE_KINDS),$(ADVICE_BUILD)/$(kind)-slow $(ADVICE_BUILD)/$(kind)-fixed)
endif
