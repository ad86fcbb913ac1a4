/* SPDX-License-Identifier: GPL-2.0 */
/* lib/user/ stands in for the kernel's headers where the pure code is built in user space. */
#ifndef GALE_USER_TYPES_H
#define GALE_USER_TYPES_H

#include_next <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#endif
