/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_ATOMIC_H
#define GALE_USER_ATOMIC_H

#define smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define smp_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)
#define cmpxchg(pointer, old, new) __sync_val_compare_and_swap(pointer, old, new)

#endif
