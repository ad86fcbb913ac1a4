// SPDX-License-Identifier: GPL-2.0
#include <linux/jump_label.h>
#include <linux/kernel.h>
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

#include "lib/fault.h"
#include "lib/fpu.h"

static DEFINE_STATIC_KEY_FALSE(use_avx2);

void gale_fpu_init(bool wanted)
{
	if (wanted && boot_cpu_has(X86_FEATURE_AVX2) && boot_cpu_has(X86_FEATURE_BMI1) &&
	    boot_cpu_has(X86_FEATURE_BMI2) &&
	    cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL))
		static_branch_enable(&use_avx2);
	else
		static_branch_disable(&use_avx2);
}

bool gale_fpu_begin(void)
{
	/* A softirq may have interrupted a task that holds the registers itself. */
	if (!static_branch_likely(&use_avx2) || !irq_fpu_usable() || gale_fault(GALE_FAULT_FPU))
		return false;
	/* Integer instructions depend on no control word, so none is loaded. */
	kernel_fpu_begin_mask(0);
	return true;
}

void gale_fpu_end(void)
{
	kernel_fpu_end();
}
