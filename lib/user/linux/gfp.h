/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_GFP_H
#define GALE_USER_GFP_H

#include <linux/types.h>
#include <stdlib.h>

#define GFP_ATOMIC 0
#define GFP_NOWAIT 0
#define __GFP_COMP 0
#define __GFP_NOMEMALLOC 0
#define __GFP_NOWARN 0

/* A test sets this to N to have the Nth atomic allocation from then on fail. */
__attribute__((weak)) unsigned int user_failing_allocation;

static inline void *user_allocate(size_t size, int flags)
{
	return user_failing_allocation && !--user_failing_allocation ? NULL : malloc(size);
}

#endif
