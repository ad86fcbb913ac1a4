# SPDX-License-Identifier: GPL-2.0
# Both programs read a configuration with the module's own code.
program-sources := $(filter-out %_avx2.c, $(wildcard fw/config/*.c fw/route/*.c fw/http/head*.c \
	fw/http/parser*.c fw/http/request_alphabets.c) \
	$(addprefix lib/,address.c alphabet.c casecmp.c path.c reason.c resolution.c version.c))
program-objects = $(patsubst %.c,build/programs/%.o,$(program-sources) $(wildcard $(1)))

build/programs/%.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -Wall -Wno-pointer-sign -fno-strict-aliasing -fstack-protector-strong \
		-D_GNU_SOURCE -I. -Ilib/user -MMD -MP $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

galectl-sources := $(wildcard scripts/galectl/*.c) galed/keyring.c galed/setting.c
galectl-sources += galed/batch.c galed/line.c
galectl-libraries := -ljansson -lkmod -lncurses -ltinfo -lsystemd -lssl -lcrypto
galed-libraries := -lcares -ljansson -lsystemd -lssl -lcrypto

build/galectl: $(call program-objects,$(galectl-sources))
build/galed: $(call program-objects,galed/*.c)
build/galectl build/galed:
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $($(@F)-libraries)

-include $(wildcard build/programs/*/*.d build/programs/*/*/*.d)
