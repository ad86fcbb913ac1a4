/* SPDX-License-Identifier: GPL-2.0 */
/* The one place where Gale takes the vector registers. */
#ifndef GALE_FPU_H
#define GALE_FPU_H

#include <linux/jump_label.h>
#include <asm/fpu/api.h>

#include "lib/fault.h"

DECLARE_STATIC_KEY_FALSE(gale_use_avx2);

/* Process context. AVX2 is used from now on if it is wanted and this machine has it. */
void gale_fpu_init(bool wanted);

/* If false, use the scalar twin and do not call gale_fpu_end(). Never send in between. */
static inline bool gale_fpu_begin(void)
{
	/* A softirq may have interrupted a task that holds the registers itself. */
	if (!static_branch_likely(&gale_use_avx2) || !irq_fpu_usable() ||
	    gale_fault(GALE_FAULT_FPU))
		return false;
	/* Integer instructions depend on no control word, so none is loaded. */
	kernel_fpu_begin_mask(0);
	return true;
}

static inline void gale_fpu_end(void)
{
	kernel_fpu_end();
}

#endif
