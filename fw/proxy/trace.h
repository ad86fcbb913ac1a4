/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints for the steps of an exchange. Its address ties the events of one together. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM gale

#if !defined(GALE_PROXY_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define GALE_PROXY_TRACE_H

#include <linux/tracepoint.h>

#include "fw/http/head.h"
#include "lib/address.h"

#define GALE_TRACED_TEXT 128

/* clang-format off */
TRACE_EVENT(gale_request,
	TP_PROTO(const void *exchange, const struct gale_endpoint *peer, const struct gale_head *asked),
	TP_ARGS(exchange, peer, asked),
	TP_STRUCT__entry(
		__field(const void *, exchange)
		__array(char, peer, GALE_ENDPOINT_TEXT)
		__array(char, request, GALE_TRACED_TEXT)),
	TP_fast_assign(
		__entry->exchange = exchange;
		gale_endpoint_format(__entry->peer, peer);
		snprintf(__entry->request, GALE_TRACED_TEXT, "%.*s %*pEhp",
			 asked->method_name.length, asked->data + asked->method_name.offset,
			 min_t(int, asked->target.length, GALE_TRACED_TEXT),
			 asked->data + asked->target.offset);),
	TP_printk("exchange=%p peer=%s %s", __entry->exchange, __entry->peer, __entry->request));

DECLARE_EVENT_CLASS(gale_step,
	TP_PROTO(const void *exchange, const char *name),
	TP_ARGS(exchange, name),
	TP_STRUCT__entry(
		__field(const void *, exchange)
		__array(char, name, GALE_TRACED_TEXT)),
	TP_fast_assign(
		__entry->exchange = exchange;
		strscpy(__entry->name, name ?: "-", GALE_TRACED_TEXT);),
	TP_printk("exchange=%p %s", __entry->exchange, __entry->name));

DEFINE_EVENT(gale_step, gale_route,
	TP_PROTO(const void *exchange, const char *vhost), TP_ARGS(exchange, vhost));
DEFINE_EVENT(gale_step, gale_cache,
	TP_PROTO(const void *exchange, const char *verdict), TP_ARGS(exchange, verdict));
DEFINE_EVENT(gale_step, gale_attempt,
	TP_PROTO(const void *exchange, const char *group), TP_ARGS(exchange, group));
DEFINE_EVENT(gale_step, gale_attempt_failed,
	TP_PROTO(const void *exchange, const char *reason), TP_ARGS(exchange, reason));

TRACE_EVENT(gale_response,
	TP_PROTO(const void *exchange, u16 status),
	TP_ARGS(exchange, status),
	TP_STRUCT__entry(
		__field(const void *, exchange)
		__field(u16, status)),
	TP_fast_assign(
		__entry->exchange = exchange;
		__entry->status = status;),
	TP_printk("exchange=%p status=%u", __entry->exchange, __entry->status));

TRACE_EVENT(gale_end,
	TP_PROTO(const void *exchange, u16 status, u64 bytes, u64 microseconds, const char *reason),
	TP_ARGS(exchange, status, bytes, microseconds, reason),
	TP_STRUCT__entry(
		__field(const void *, exchange)
		__field(u16, status)
		__field(u64, bytes)
		__field(u64, microseconds)
		__array(char, reason, 32)),
	TP_fast_assign(
		__entry->exchange = exchange;
		__entry->status = status;
		__entry->bytes = bytes;
		__entry->microseconds = microseconds;
		strscpy(__entry->reason, reason ?: "-", sizeof(__entry->reason));),
	TP_printk("exchange=%p status=%u bytes=%llu microseconds=%llu failure=%s", __entry->exchange,
		  __entry->status, __entry->bytes, __entry->microseconds, __entry->reason));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH fw/proxy
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
/* clang-format on */
