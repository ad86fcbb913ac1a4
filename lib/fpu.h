/* SPDX-License-Identifier: GPL-2.0 */
/* The one place where Gale takes the vector registers. */
#ifndef GALE_FPU_H
#define GALE_FPU_H

#include <linux/types.h>

/* Process context. AVX2 is used from now on if it is wanted and this machine has it. */
void gale_fpu_init(bool wanted);

/* If false, use the scalar twin and do not call gale_fpu_end(). Never send in between. */
bool gale_fpu_begin(void);
void gale_fpu_end(void);

#endif
