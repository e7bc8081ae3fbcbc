# `make test-ecosystem` gives perfd's output to the real programs that read it. Each test is a
# unittest file tests/ecosystem/test_NAME.py; `make test-ecosystem TESTS=pprof` runs those that match.

UNPACKED := $(BUILD)/unpacked

.PHONY: test-ecosystem
test-ecosystem:
	@$(call provide_packages,$(ECOSYSTEM_PACKAGES))
	+@$(MAKE_FOR_CALLER) all $(ECOSYSTEM_UNPACKED_PACKAGES:%=$(UNPACKED)/%.stamp)
	PATH='$(abspath $(BUILD))':"$$PATH":'$(abspath $(UNPACKED))/usr/bin' python3 -B -m unittest \
		discover --verbose --start-directory tests/ecosystem $(if $(TESTS),-k '$(TESTS)')
	$(if $(TESTS),,+@$(MAKE) --no-print-directory test-guests)

$(UNPACKED)/%.stamp:
	@scripts/packages unpack $(UNPACKED) $*
	@touch $@
