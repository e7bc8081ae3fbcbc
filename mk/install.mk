# `make install` and `make uninstall`, under DESTDIR and PREFIX. Neither starts or stops a service.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
UNITDIR ?= $(PREFIX)/lib/systemd/system
UNITS := $(notdir $(wildcard systemd/*.service systemd/*.socket))

.PHONY: install uninstall
install:
	+@$(MAKE_FOR_CALLER) all
	install -d '$(DESTDIR)$(BINDIR)' '$(DESTDIR)$(UNITDIR)'
	install -m 755 $(BUILD)/perfd '$(DESTDIR)$(BINDIR)/perfd'
	for unit in $(UNITS); do \
		sed 's|@BINDIR@|$(BINDIR)|g' systemd/$$unit >'$(DESTDIR)$(UNITDIR)'/$$unit && \
		chmod 644 '$(DESTDIR)$(UNITDIR)'/$$unit || exit; \
	done

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/perfd' $(UNITS:%='$(DESTDIR)$(UNITDIR)/%')
