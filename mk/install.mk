# `make install` and `make uninstall`, under DESTDIR and PREFIX. Neither starts or stops a service.
# The manual pages come too where help2man is installed. `make deb` builds a Debian package.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
UNITDIR ?= $(PREFIX)/lib/systemd/system
UNITS := $(notdir $(wildcard systemd/*.service systemd/*.socket))
GROUP_FILE = $(DESTDIR)$(PREFIX)/lib/sysusers.d/perfd.conf
COMPLETION_FILE = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/perfd
MANUAL_FOLDER = $(DESTDIR)$(PREFIX)/share/man/man1

.PHONY: install uninstall deb
install:
	+@$(MAKE_FOR_CALLER) all
	install -d '$(DESTDIR)$(BINDIR)' '$(DESTDIR)$(UNITDIR)'
	install -m 755 $(BUILD)/perfd '$(DESTDIR)$(BINDIR)/perfd'
	for unit in $(UNITS); do \
		sed 's|@BINDIR@|$(BINDIR)|g' systemd/$$unit >'$(DESTDIR)$(UNITDIR)'/$$unit && \
		chmod 644 '$(DESTDIR)$(UNITDIR)'/$$unit || exit; \
	done
	install -D -m 644 systemd/perfd.sysusers '$(GROUP_FILE)'
	install -D -m 644 completion/perfd.bash '$(COMPLETION_FILE)'
	if command -v help2man >/dev/null; then \
		umask 022 && scripts/make-manual $(BUILD)/perfd '$(MANUAL_FOLDER)'; \
	fi

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/perfd' $(UNITS:%='$(DESTDIR)$(UNITDIR)/%') '$(GROUP_FILE)' \
		'$(COMPLETION_FILE)' '$(MANUAL_FOLDER)'/perfd.1 '$(MANUAL_FOLDER)'/perfd-*.1

# From a copy of the source, since Debian's tools write in the tree and beside it.
deb:
	@$(call provide_packages,$(DEB_PACKAGES))
	rm -rf $(BUILD)/deb && mkdir -p $(BUILD)/deb/perfd
	cp -r $(filter-out build $(BUILD),$(wildcard *)) $(BUILD)/deb/perfd/
	cd $(BUILD)/deb/perfd && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	lintian --allow-root --fail-on error $(BUILD)/deb/*.changes
