/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_SLAB_H
#define GALE_USER_SLAB_H

#include <linux/gfp.h>

#define kvzalloc(size, flags) calloc(1, size)
#define kvfree free
#define kmalloc user_allocate
#define kmalloc_size_roundup(size) (size)
#define kfree free

#endif
