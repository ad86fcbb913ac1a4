/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_SPINLOCK_H
#define GALE_USER_SPINLOCK_H

#include <linux/compiler.h>
#include <pthread.h>

#define spinlock_t pthread_spinlock_t
#define spin_lock_init(lock) pthread_spin_init(lock, PTHREAD_PROCESS_PRIVATE)
#define spin_lock pthread_spin_lock
#define spin_unlock pthread_spin_unlock

#endif
