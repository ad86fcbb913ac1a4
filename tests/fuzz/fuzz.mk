# SPDX-License-Identifier: GPL-2.0
# Each fuzz_NAME.c is a libFuzzer target. NAME.dict may hold its words, and NAME.seeds its first
# inputs, one a line with the escapes of printf. A finding is saved in the build folder.

FUZZ_SECONDS ?= 600
FUZZ_BUILD ?= build/fuzz
FUZZERS := $(patsubst tests/fuzz/%.c,$(FUZZ_BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
LLHTTP := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gale-lab/llhttp/usr/share
FUZZ_CC := clang -O1 $(SANITIZERS) -isystem $(LLHTTP)/include/llhttp

$(eval $(call pure-build,$(FUZZ_BUILD),$(FUZZ_CC) -fsanitize=fuzzer-no-link))

$(FUZZERS): $(FUZZ_BUILD)/%: $(FUZZ_BUILD)/tests/fuzz/%.o $(FUZZ_BUILD)/pure.a
	@$(FUZZ_CC) -fsanitize=fuzzer -o $@ $^

# Unpacked, because only its C files are wanted and it depends on Node's packages.
$(LLHTTP):
	@echo "fuzz: fetching llhttp into $@"
	@mkdir -p $(@:/usr/share=) && cd $(@:/usr/share=) && $(RM) *.deb && \
		apt-get download -qq -o APT::Sandbox::User=root node-llhttp && dpkg -x *.deb .

$(FUZZ_BUILD)/llhttp/%.o: | $(LLHTTP)
	@mkdir -p $(@D)
	@clang -O1 -w -I$(LLHTTP)/include/llhttp -c -o $@ $(LLHTTP)/llhttp/$*.c

$(FUZZ_BUILD)/tests/fuzz/fuzz_forward.o: | $(LLHTTP)
$(FUZZ_BUILD)/fuzz_forward: $(addprefix $(FUZZ_BUILD)/llhttp/,api.o http.o llhttp.o)

HPACK_DECODER := $(FUZZ_BUILD)/hpack_decoder
$(HPACK_DECODER): $(FUZZ_BUILD)/tests/fuzz/hpack_decoder.o $(FUZZ_BUILD)/pure.a
	@$(FUZZ_CC) -o $@ $^

.PHONY: fuzz fuzz-quick
fuzz: $(FUZZERS) | $(HPACK_DECODER)
	@$(LAB) exec python tests/fuzz/hpack_peer.py $$(($(FUZZ_SECONDS) / 8)) 0 $|
	@tests/fuzz/run.sh $(FUZZ_SECONDS) 0 $(FUZZ_BUILD)/corpus $^

fuzz-quick: $(FUZZERS) | $(HPACK_DECODER)
	@$(LAB) exec python tests/fuzz/hpack_peer.py 8 1 $|
	@$(RM) -r $(FUZZ_BUILD)/quick
	@tests/fuzz/run.sh 60 1 $(FUZZ_BUILD)/quick $^
