# SPDX-License-Identifier: GPL-2.0
# The pure code in user space, and its unit tests under ASan and UBSan.

PURE_SOURCES := $(filter-out lib/fpu.c lib/fault.c, \
	$(wildcard lib/*.c fw/http/*.c fw/config/*.c fw/route/*.c)) \
	$(addprefix fw/guard/,checks.c cookie.c table.c) \
	$(patsubst %,fw/cache/%.c,conditions control date policy queues stored url vary wishes) tls/record.c
PURE_CFLAGS = -std=gnu11 -g -I. -Ilib/user -D_GNU_SOURCE -fno-strict-aliasing -MMD -MP \
	-Wall -Wextra -Werror -Wno-unused-parameter -Wno-sign-compare -Wno-pointer-sign \
	$(if $(filter %_avx2.c,$<),-mavx2 -mbmi -mbmi2 -fno-tree-vectorize)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# $(call pure-build,FOLDER,COMPILER AND FLAGS): rules for any object in FOLDER, and FOLDER/pure.a.
define pure-build
$(1)/%.o: %.c
	@mkdir -p $$(@D)
	@$(2) $$(PURE_CFLAGS) -c -o $$@ $$<
$(1)/pure.a: $(PURE_SOURCES:%.c=$(1)/%.o)
	@$(RM) $$@ && $(AR) rcs $$@ $$^
-include $(wildcard $(1)/*/*.d $(1)/*/*/*.d $(1)/*/*/*/*.d)
endef

UNIT_BUILD ?= build/unit
UNIT_TESTS := $(patsubst tests/unit/%.c,$(UNIT_BUILD)/%,$(wildcard tests/unit/test_*.c))

$(eval $(call pure-build,$(UNIT_BUILD),$(CC) -O1 $(SANITIZERS)))

$(UNIT_TESTS): $(UNIT_BUILD)/%: $(UNIT_BUILD)/tests/unit/%.o $(UNIT_BUILD)/tests/unit/unit.o \
		$(UNIT_BUILD)/pure.a
	@$(CC) $(SANITIZERS) -pthread -o $@ $(filter %.o,$^) $(filter %.a,$^) $(UNIT_LIBRARIES)

# This test includes galectl's main.c, and is linked with the rest of the program.
$(UNIT_BUILD)/test_route_galectl: UNIT_LIBRARIES := $(galectl-libraries)
$(UNIT_BUILD)/test_route_galectl: \
	$(patsubst %.c,$(UNIT_BUILD)/%.o,$(filter-out %/main.c,$(galectl-sources)))
$(UNIT_BUILD)/scripts/galectl/%.o $(UNIT_BUILD)/tests/unit/test_route_galectl.o: \
	PURE_CFLAGS += -Wno-missing-field-initializers

$(UNIT_BUILD)/test_log: UNIT_LIBRARIES := -ljansson

.PHONY: test-unit
test-unit: $(UNIT_TESTS)
	@for test in $^; do $$test || echo "BROKEN $$test"; done | awk ' \
		/^ok / { passed++; next } /^FAILED / { failed++ } /^BROKEN / { broken++ } { print } \
		END { printf "unit: %d passed, %d failed\n", passed, failed ? failed : broken; \
		      exit broken || !passed }'
