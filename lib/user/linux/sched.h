/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_SCHED_H
#define GALE_USER_SCHED_H

static inline void cond_resched(void)
{
}

#endif
