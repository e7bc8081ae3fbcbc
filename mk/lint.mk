# `make lint` checks what has changed since it last passed; `make lint FILES='a.c b.h'`, only those.

FILES ?= $(shell find $(wildcard $(LAYERS) bpf tests tools workloads scripts systemd completion .ci) -type f)
LINT_C := $(filter %.c %.cpp %.h,$(FILES))
LINT_PYTHON := $(filter %.py,$(FILES))
LINT_SHELL := $(filter-out %.py %.pyc,$(filter scripts/% .ci/% %.sh %.bash,$(FILES)))
LINT_STAMPS := $(LINT_C:%=$(BUILD)/lint/%.format) \
	$(patsubst %,$(BUILD)/lint/%.tidy,$(filter-out %.h,$(LINT_C)))

TIDY_FLAGS = -std=gnu17 $(PERFD_CPPFLAGS)
$(BUILD)/lint/%.cpp.tidy: TIDY_FLAGS = -std=c++17 -iquote .
$(BUILD)/lint/%.bpf.c.tidy: TIDY_FLAGS = $(BPF_FLAGS)
$(BUILD)/lint/tests/programs/known.c.tidy: TIDY_FLAGS += --target=aarch64-linux-gnu
$(BUILD)/lint/workloads/%.c.tidy: TIDY_FLAGS += -fopenmp

.PHONY: lint lint-all lint-includes lint-python lint-shell
lint:
	+@$(MAKE_FOR_CALLER) --keep-going lint-all

lint-all: lint-includes $(if $(LINT_PYTHON),lint-python) $(if $(LINT_SHELL),lint-shell) $(LINT_STAMPS)

lint-includes:
	@scripts/check-includes $(LINT_C)

lint-python:
	flake8 --max-line-length 100 $(LINT_PYTHON)
	mypy --strict --no-error-summary --cache-dir $(BUILD)/lint/mypy $(LINT_PYTHON)

lint-shell:
	shellcheck --external-sources $(LINT_SHELL)

$(BUILD)/lint/%.format: % .clang-format
	@mkdir -p $(@D)
	@clang-format --dry-run --Werror $<
	@touch $@

# clang-tidy counts the warnings that it hides in system headers unless carets are off.
$(BUILD)/lint/%.tidy: % .clang-tidy
	@mkdir -p $(@D)
	@$(CLANG) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	clang-tidy --quiet $< -- $(WARNINGS) $(TIDY_FLAGS) -fno-caret-diagnostics
	@touch $@

# Once a file compiles, the generated headers that it includes exist.
$(SOURCES:%=$(BUILD)/lint/%.tidy): $(BUILD)/lint/%.c.tidy: | $(BUILD)/obj/%.o

-include $(wildcard $(LINT_STAMPS:=.d))
