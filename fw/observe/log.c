// SPDX-License-Identifier: GPL-2.0
#include <linux/printk.h>
#include <linux/jiffies.h>

#include "fw/observe/counters.h"
#include "fw/observe/log.h"

/* One line a second for each reason, so that a flood of one kind hides no other. */
static bool may_log(enum gale_reason reason)
{
	static unsigned long logged_at[GALE_REASON_COUNT];
	unsigned long last = READ_ONCE(logged_at[reason]), now = jiffies;

	return (!last || now - last >= HZ) && cmpxchg(&logged_at[reason], last, now) == last;
}

static void report(enum gale_reason reason, enum gale_reason cause, const char *role,
		   const struct gale_endpoint *peer)
{
	char text[GALE_ENDPOINT_TEXT];

	gale_count_failure(reason);
	if (!may_log(reason))
		return;
	gale_endpoint_format(text, peer);
	pr_info("%s %s: %s: %s\n", role, text, gale_reasons[reason].name, gale_reasons[cause].text);
}

void gale_report(enum gale_reason reason, const char *role, const struct gale_endpoint *peer)
{
	report(reason, reason, role, peer);
}

void gale_report_response(enum gale_reason cause, const struct gale_endpoint *server)
{
	report(GALE_BAD_RESPONSE, cause, "server", server);
}
