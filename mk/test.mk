# `make test` runs every test; `make test TESTS='image/*'` runs those that match.
# `make test-sanitized` does the same under ASan and UBSan, in a build folder of its own.

TEST_SOURCES := $(sort $(shell find tests -name '*.c' -not -path 'tests/programs/*' \
	-not -path 'tests/bench/*' -not -path 'tests/fuzz/*'))
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/obj/%.o)

$(BUILD)/perfd-tests: $(TEST_OBJECTS) $(BUILD)/libperfd.a
	$(LINK) -o $@ $^ $(PERFD_LIBS) -lcriterion

$(TEST_OBJECTS): | $(BUILD)/test-requirements
$(BUILD)/test-requirements: | $(BUILD)/requirements
	@$(call check_requirements,criterion,,$(TEST_PACKAGES))
	@touch $@

RUN_TESTS = perfd-tests $(if $(TESTS),--filter '$(TESTS)')

.PHONY: test test-programs test-sanitized
test-programs: all $(BUILD)/perfd-tests workloads

test:
	@$(call provide_packages,$(TEST_PACKAGES))
	+@$(MAKE_FOR_CALLER) test-programs
	$(BUILD)/$(RUN_TESTS)

# As a shared library beside ASan, gcc's UBSan ignores log_path.
SANITIZED := $(BUILD)/sanitized
SANITIZED_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined \
	-fno-sanitize-recover=all
SANITIZED_LDFLAGS = $(if $(findstring clang,$(shell $(CC) --version)),,-static-libasan -static-libubsan)

test-sanitized:
	@$(call provide_packages,$(TEST_PACKAGES))
	+@$(MAKE_FOR_CALLER) BUILD=$(SANITIZED) CFLAGS='$(SANITIZED_CFLAGS)' \
		LDFLAGS='$(SANITIZED_LDFLAGS)' test-programs
	scripts/run-sanitized $(SANITIZED)/perfd $(SANITIZED)/$(RUN_TESTS)

-include $(TEST_OBJECTS:.o=.d)
