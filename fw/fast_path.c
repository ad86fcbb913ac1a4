// SPDX-License-Identifier: GPL-2.0
/*
 * The files that every request passes through are compiled as one, so that gale_flat can inline
 * the calls between them. Kbuild reads this list. Their static names must differ from each other.
 */
#include "fw/cache/wishes.c"
#include "fw/http/writer.c"
#include "fw/net/conn.c"
#include "fw/net/intake.c"
#include "fw/net/loop.c"
#include "fw/net/reader.c"
#include "fw/net/sender.c"
#include "fw/proxy/cache_send.c"
#include "fw/proxy/cache_stage.c"
#include "fw/proxy/client.c"
#include "fw/proxy/dispatch.c"
#include "fw/proxy/edits.c"
#include "fw/proxy/exchange.c"
#include "fw/proxy/forward.c"
#include "fw/proxy/forwarded.c"
#include "fw/proxy/http1.c"
#include "fw/upstream/attempt.c"
#include "fw/upstream/link.c"
#include "fw/upstream/link_task.c"
#include "fw/upstream/pool.c"
#include "fw/upstream/response.c"
#include "lib/chain.c"
