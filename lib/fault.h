/* SPDX-License-Identifier: GPL-2.0 */
/* Places where a debug build can be told to fail. Other builds hold no trace of them. */
#ifndef GALE_FAULT_H
#define GALE_FAULT_H

#include <linux/types.h>

/* clang-format off */
#define GALE_FAULTS(X) \
	X(PAGE, page) X(BLOCK, block) X(GATHER, gather) X(PARCEL, parcel) \
	X(LINES, lines) X(EXCHANGE, exchange) X(ATTEMPT, attempt) X(ACCEPT, accept) X(CLIENT, client) \
	X(LINK, link) X(SOCKET, socket) X(SEND, send) X(CACHE, cache) \
	X(TLS, tls) X(CIPHER, cipher) \
	X(CONFIG, config) X(CONTROL, control) \
	X(FPU, fpu) X(RING, ring) X(OWNED, owned)

enum gale_fault_site {
#define GALE_FAULT_CONSTANT(constant, name) GALE_FAULT_##constant,
	GALE_FAULTS(GALE_FAULT_CONSTANT)
	GALE_FAULT_COUNT
};
/* clang-format on */

#ifdef GALE_DEBUG
bool gale_fault(enum gale_fault_site site);
#else
static inline bool gale_fault(enum gale_fault_site site)
{
	return false;
}
#endif

#endif
