// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <asm/cpufeature.h>

#include "lib/fpu.h"

DEFINE_STATIC_KEY_FALSE(gale_use_avx2);

void gale_fpu_init(bool wanted)
{
	if (wanted && boot_cpu_has(X86_FEATURE_AVX2) && boot_cpu_has(X86_FEATURE_BMI1) &&
	    boot_cpu_has(X86_FEATURE_BMI2) &&
	    cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL))
		static_branch_enable(&gale_use_avx2);
	else
		static_branch_disable(&gale_use_avx2);
}
