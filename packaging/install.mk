# SPDX-License-Identifier: GPL-2.0
# make install, make uninstall and make deb; see docs/install.md.
VERSION := $(shell sed -n 's/.* GALE_VERSION "\(.*\)"/\1/p' lib/version.h)

PREFIX ?= /usr/local
SBINDIR ?= $(PREFIX)/sbin
UNITDIR ?= $(PREFIX)/lib/systemd/system
LIBDIR := $(PREFIX)/lib/gale
DOCDIR := $(PREFIX)/share/doc/gale
MANDIR := $(PREFIX)/share/man
SOURCEDIR := /usr/src/gale-$(VERSION)
COMPLETION := $(PREFIX)/share/bash-completion/completions/galectl
HOOK := /etc/kernel/postinst.d/gale

pages := galectl.8 galed.8 gale.conf.5
page-path = $(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)
module-sources = Kbuild $(shell find fw lib tls -name '*.[ch]' ! -path 'lib/user/*')
filled = sed $(foreach name,VERSION SBINDIR LIBDIR DOCDIR,-e 's|@$(name)@|$($(name))|g')
# $(call install-filled,MODE,FILE,PATH)
install-filled = $(filled) $(2) | install -D -m $(1) /dev/stdin $(DESTDIR)$(3)
# $(call install-once,FILE,PATH): what the operator may have edited stays.
install-once = test -e $(DESTDIR)$(2) || install -D -m 644 $(1) $(DESTDIR)$(2)
# $(call install-tree,FILES,FOLDER)
install-tree = install -d $(DESTDIR)$(2) && tar -c --mode=a+rX,go-w $(1) | \
	tar -x --no-same-owner -p -C $(DESTDIR)$(2)
reload-units = test ! -d /run/systemd/system || systemctl daemon-reload

.PHONY: programs install install-files uninstall deb

programs: build/galectl build/galed $(pages:%=build/man/%)

build/man/%: packaging/man/%.md packaging/man/generate.sh docs/configuration.md \
		build/galectl build/galed
	@mkdir -p $(@D)
	packaging/man/generate.sh $* >$@.md
	lowdown -s -tman --out-no-smarty --parse-no-metadata --parse-no-autolink -o $@ \
		-M title=$(basename $*) -M section=$(subst .,,$(suffix $*)) \
		-M 'source=Gale $(VERSION)' $@.md

install-files: programs
	install -D -t $(DESTDIR)$(SBINDIR) build/galectl build/galed
	@$(call install-tree,$(module-sources),$(SOURCEDIR))
	$(call install-tree,README.md CHANGELOG.md docs etc,$(DOCDIR))
	$(call install-filled,644,packaging/dkms.conf,$(SOURCEDIR)/dkms.conf)
	$(call install-filled,755,packaging/modules.sh,$(LIBDIR)/modules)
	$(call install-filled,755,packaging/kernel-hook.sh,$(HOOK))
	$(call install-filled,644,packaging/gale.service,$(UNITDIR)/gale.service)
	$(call install-filled,644,packaging/galed.service,$(UNITDIR)/galed.service)
	$(call install-filled,644,packaging/completion.sh,$(COMPLETION))
	$(foreach page,$(pages),$(call install-filled,644,build/man/$(page),$(call page-path,$(page))) &&) :
	$(call install-once,etc/gale.conf,/etc/gale/gale.conf)
	$(call install-once,packaging/logrotate,/etc/logrotate.d/gale)
	install -d $(DESTDIR)/var/log/gale

# The installed script knows the version that it came with.
remove-modules = test ! -x $(LIBDIR)/modules || { $(LIBDIR)/modules remove && \
	rm -rf /usr/src/gale-$$($(LIBDIR)/modules version); }

install: programs
ifeq ($(DESTDIR),)
	@command -v dkms >/dev/null || { echo "install dkms first, and run this as root" >&2; exit 1; }
	$(remove-modules)
	$(MAKE) install-files
	$(LIBDIR)/modules build
	$(reload-units)
	@echo 'Edit /etc/gale/gale.conf, then run "galectl start"; if Gale runs, "galectl upgrade".'
else
	$(MAKE) install-files
endif

uninstall:
	test ! -d /sys/module/gale || $(SBINDIR)/galectl stop
	test ! -d /run/systemd/system || systemctl disable --now gale.service
	$(remove-modules)
	rm -rf $(LIBDIR) $(DOCDIR) /var/lib/gale
	rm -f $(SBINDIR)/galectl $(SBINDIR)/galed $(UNITDIR)/gale.service $(UNITDIR)/galed.service \
		$(COMPLETION) $(HOOK) $(foreach page,$(pages),$(call page-path,$(page)))
	$(reload-units)

# In a copy, since the package is compiled with Debian's flags.
deb:
	rm -rf build/deb build/gale_*.deb
	mkdir -p build/deb/gale
	tar -c --exclude='*.o' --exclude='.*' Makefile Kbuild *.md docs etc fw galed lib packaging \
		scripts tests tls | tar -x -C build/deb/gale
	mv build/deb/gale/packaging/debian build/deb/gale
	printf 'gale (%s) unstable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' \
		$(VERSION) "$$(sed -n 's/^Maintainer: //p' packaging/debian/control)" "$$(date -R)" \
		>build/deb/gale/debian/changelog
	cd build/deb/gale && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign --no-pre-clean --check-builddeps
	mv build/deb/gale_$(VERSION)_amd64.deb build
