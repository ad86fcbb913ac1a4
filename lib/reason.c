// SPDX-License-Identifier: GPL-2.0
#include "lib/reason.h"

#define GALE_REASON_ROW(constant, name, status, text) [GALE_##constant] = { #name, text, status },

const struct gale_reason_info gale_reasons[GALE_REASON_COUNT] = { GALE_REASONS(GALE_REASON_ROW) };
