# SPDX-License-Identifier: GPL-2.0
# `make` builds and installs nothing. The other targets are described in docs/testing.md.
KDIR ?= /lib/modules/$(shell uname -r)/build
LAB := scripts/lab/run

.PHONY: all module clean setup test test-wire test-debug test-full soak demo bench lint

all: module build/galectl build/galed

module:
	@test -e $(KDIR)/Makefile || { echo "no kernel headers in $(KDIR):" \
		"install linux-headers-$$(uname -r), or set KDIR" >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules
	@mkdir -p build && ln -sf ../gale.ko build/gale.ko

clean:
	rm -rf build gale.ko gale.o gale.mod* .gale.* .*module-common.* .Module.* .modules.* \
		Module.symvers modules.order
	find fw lib tls \( -name '*.o' -o -name '.*.cmd' -o -name '.*.d' \) -delete

include scripts/galectl/galectl.mk
include packaging/install.mk
include tests/unit/unit.mk
include tests/fuzz/fuzz.mk
include scripts/bench/native/native.mk

setup:
	@$(LAB) setup

# Packages come first, so the steps are recipes and not prerequisites.
test: setup
	$(MAKE) test-unit
	$(MAKE) test-wire

# Two guests at a time, since a wire test spends much of its time waiting.
test-wire:
	$(MAKE) -j2 -k -O test-on-6.1 test-on-6.12 test-over-tls test-over-h2

test-on-6.1:
	$(LAB) test --kernel 6.1

# The debug kernel is a 6.12 too, and takes its fault injection.
test-on-6.12:
	$(LAB) test --kernel 6.12 --ignore=tests/wire/faults

test-over-tls:
	$(LAB) test --kernel 6.12 --transport tls \
		$(patsubst %,tests/wire/test_%.py,requests responses streams tunnels)

test-over-h2:
	$(LAB) test --kernel 6.12 --transport h2c $(patsubst %,tests/wire/test_%.py,\
		routing header_rules answers limits blocks sticky cache cache_fills) -k 'not chromium'

test-debug:
	$(MAKE) -j2 -k -O test-debug-1 test-debug-2

test-debug-%:
	$(LAB) test --kernel debug --shard=$*/2

# It needs root. The package and DKMS in a throwaway Debian, and two nodes behind IPVS.
.PHONY: test-install
test-install:
	$(LAB) test-install

test-full:
	FULL=1 $(LAB) test -s tests/wire/test_memory.py tests/wire/test_slow_clients.py \
		tests/wire/test_watching.py::test_a_long_list_has_each_client_once \
		tests/wire/faults/test_host.py::test_load_and_unload_under_load

SOAK_SECONDS ?= 1200
SOAK_SEED ?= 1
soak:
	SOAK_SECONDS=$(SOAK_SECONDS) SOAK_SEED=$(SOAK_SEED) \
		$(LAB) test --kernel debug -s tests/wire/faults/test_soak.py

demo:
	@$(LAB) demo $(if $(DEMO_SECONDS),--seconds $(DEMO_SECONDS)) $(if $(DEMO_PORT),--port $(DEMO_PORT))

bench:
	$(LAB) bench --kernel 6.12
	$(LAB) bench --kernel 6.1
	$(LAB) bench-cpus
	$(LAB) bench-control
	$(LAB) bench-servers
	$(LAB) bench-routing
	$(LAB) bench-protection
	$(LAB) bench-cache
	$(MAKE) bench-native

# It also needs node and npm.
.PHONY: conformance
conformance: build/h2spec
	$(LAB) test -s tests/wire/http2/conformance.py
	$(LAB) conformance

build/h2spec: tests/wire/http2/h2spec/go.mod | setup
	cd $(<D) && go build -mod=mod -o $(CURDIR)/$@ github.com/summerwind/h2spec/cmd/h2spec

sources = $$(git ls-files --cached --others --exclude-standard $(1))

lint: setup
	clang-format --dry-run --Werror $(call sources,'*.[ch]')
	shellcheck .ci/run $(LAB) $(call sources,'*.sh' 'packaging/debian/p*')
	$(LAB) exec ruff check
	$(LAB) exec ruff format --check
	$(LAB) exec mypy
	$(LAB) check
