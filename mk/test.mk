# `make test` runs every test; `make test TESTS='image/*'` runs those that match.

TEST_SOURCES := $(sort $(shell find tests -name '*.c' -not -path 'tests/programs/*' \
	-not -path 'tests/bench/*'))
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/obj/%.o)

$(BUILD)/perfd-tests: $(TEST_OBJECTS) $(BUILD)/libperfd.a
	$(LINK) -o $@ $^ $(PERFD_LIBS) -lcriterion

.PHONY: test
test: $(BUILD)/perfd $(BUILD)/perfd-tests
	$(BUILD)/perfd-tests $(if $(TESTS),--filter '$(TESTS)')

-include $(TEST_OBJECTS:.o=.d)
