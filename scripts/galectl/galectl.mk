# SPDX-License-Identifier: GPL-2.0
galectl-sources := $(filter-out %_avx2.c, $(wildcard scripts/galectl/*.c fw/config/*.c fw/route/*.c \
	fw/http/head*.c fw/http/parser*.c fw/http/request_alphabets.c) $(addprefix lib/,address.c alphabet.c casecmp.c path.c reason.c))
galectl-headers := $(wildcard scripts/galectl/*.h fw/*/*.h lib/*.h lib/user/*/*.h)

build/galectl: $(galectl-sources) $(galectl-headers)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -Wall -Wno-pointer-sign -fno-strict-aliasing -I. -Ilib/user $(CFLAGS) \
		$(LDFLAGS) -o $@ $(galectl-sources)
