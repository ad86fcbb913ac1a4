# SPDX-License-Identifier: GPL-2.0
# The parser and the matchers, timed on this machine beside picohttpparser and glibc.

NATIVE_BUILD ?= build/native
NATIVE_PEER := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gale-lab/picohttpparser
NATIVE_OBJECTS := $(patsubst %.c,$(NATIVE_BUILD)/%.o,$(wildcard scripts/bench/native/*.c))

# As in the kernel, Gale gets no jump tables, and vector registers only in its AVX2 files.
native-flags = -O2 $(if $(filter scripts/%,$<),-I$(NATIVE_PEER), \
	-fno-jump-tables $(if $(filter %_avx2.c,$<),,-mno-sse))
$(eval $(call pure-build,$(NATIVE_BUILD),$(CC) $$(native-flags)))

$(NATIVE_PEER)/picohttpparser.c:
	@scripts/bench/native/fetch-peer.sh $(NATIVE_PEER)

$(NATIVE_OBJECTS): | $(NATIVE_PEER)/picohttpparser.c

$(NATIVE_BUILD)/peer.o: $(NATIVE_PEER)/picohttpparser.c
	@mkdir -p $(@D)
	@$(CC) -O3 -msse4.2 -c -o $@ $<

$(NATIVE_BUILD)/bench: $(NATIVE_OBJECTS) $(NATIVE_BUILD)/peer.o $(NATIVE_BUILD)/pure.a
	@$(CC) -o $@ $^

.PHONY: bench-native
bench-native: $(NATIVE_BUILD)/bench
	@$<
