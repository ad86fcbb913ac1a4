/* SPDX-License-Identifier: GPL-2.0 */
/* What the cache has done with a request. */
#ifndef GALE_CACHE_VERDICT_H
#define GALE_CACHE_VERDICT_H

/* The constant, the word in the access log, and what Cache-Status says: RFC 9211. */
/* clang-format off */
#define GALE_CACHE_VERDICTS(X) \
	X(HIT, "hit", "hit") \
	X(STALE_HIT, "stale", "hit; detail=stale") \
	X(STORED, "stored", "fwd=miss; stored") \
	X(REPLACED, "replaced", "fwd=stale; stored") \
	X(REVALIDATED, "revalidated", "fwd=stale; fwd-status=304") \
	X(COLLAPSED, "collapsed", "fwd=miss; collapsed") \
	X(COVERED, "stale-if-error", "fwd=stale; detail=stale-if-error") \
	X(MISS, "miss", "fwd=miss") \
	X(BYPASS, "bypass", "fwd=bypass") \
	X(METHOD, "method", "fwd=method")

enum gale_cache_verdict {
#define GALE_VERDICT_CONSTANT(constant, word, text) GALE_VERDICT_##constant,
	GALE_CACHE_VERDICTS(GALE_VERDICT_CONSTANT)
	GALE_VERDICT_NONE
};
/* clang-format on */

#endif
