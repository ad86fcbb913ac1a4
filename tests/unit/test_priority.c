// SPDX-License-Identifier: GPL-2.0
#include "fw/http/list_request.h"
#include "tests/unit/unit.h"

static u8 priority(const char *text)
{
	return gale_priority_of((struct gale_text){ text, text + strlen(text) });
}

TEST(what_is_unknown_or_out_of_range_is_passed_over)
{
	CHECK_EQ(priority(""), GALE_PRIORITY(3));
	CHECK_EQ(priority("u=0, i"), GALE_PRIORITY(0) | GALE_INCREMENTAL);
	CHECK_EQ(priority("i=?1;x=y,u=7;z"), GALE_PRIORITY(7) | GALE_INCREMENTAL);
	CHECK_EQ(priority("u=1, i, u=2, i=?0"), GALE_PRIORITY(2));
	CHECK_EQ(priority("u=8, u=-1, u=10, u, it, ,"), GALE_PRIORITY(3));
}
