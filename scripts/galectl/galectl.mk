# SPDX-License-Identifier: GPL-2.0
galectl-sources := $(wildcard scripts/galectl/*.c fw/config/*.c) lib/address.c lib/path.c
galectl-headers := $(wildcard scripts/galectl/*.h fw/*/*.h lib/*.h lib/user/*/*.h)

build/galectl: $(galectl-sources) $(galectl-headers)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -Wall -I. -Ilib/user $(CFLAGS) $(LDFLAGS) -o $@ $(galectl-sources)
