/* SPDX-License-Identifier: GPL-2.0 */
/* The reads and writes of one of galed's workers. They take turns. */
#ifndef GALE_TLS_WORKER_H
#define GALE_TLS_WORKER_H

#include "tls/queue.h"

ssize_t gale_tls_worker_read(struct gale_tls_worker *worker, char __user *to, size_t size);
ssize_t gale_tls_worker_write(struct gale_tls_worker *worker, const char __user *from, size_t size);

#endif
