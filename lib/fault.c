// SPDX-License-Identifier: GPL-2.0
/*
 * Two module parameters for each site, so that a load can fail too: fail_SITE=N fails every
 * Nth pass from the time it is set (0: none), and failed_SITE counts the failures.
 */
#include <linux/atomic.h>
#include <linux/moduleparam.h>

#include "lib/fault.h"

#ifdef GALE_DEBUG
static struct site {
	unsigned int period;
	unsigned int failed;
	atomic_t passes;
} sites[GALE_FAULT_COUNT];

static int set_period(const char *text, const struct kernel_param *parameter)
{
	atomic_set(&container_of(parameter->arg, struct site, period)->passes, 0);
	return param_set_uint(text, parameter);
}

static const struct kernel_param_ops period_ops = { .set = set_period, .get = param_get_uint };

#define PARAMETERS(constant, name)                                                             \
	module_param_cb(fail_##name, &period_ops, &sites[GALE_FAULT_##constant].period, 0600); \
	module_param_named(failed_##name, sites[GALE_FAULT_##constant].failed, uint, 0400);
GALE_FAULTS(PARAMETERS)

bool gale_fault(enum gale_fault_site index)
{
	struct site *site = &sites[index];
	unsigned int period = READ_ONCE(site->period);

	if (!period || (unsigned int)atomic_inc_return(&site->passes) % period)
		return false;
	WRITE_ONCE(site->failed, READ_ONCE(site->failed) + 1);
	return true;
}
#endif
