// SPDX-License-Identifier: GPL-2.0
#include "lib/casecmp.h"

bool gale_case_equal_scalar(const u8 *text, const char *lower, u32 length)
{
	return gale_case_equal(text, lower, length);
}
