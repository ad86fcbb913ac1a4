/* SPDX-License-Identifier: GPL-2.0 */
/* A parsed head, in no particular HTTP version: contiguous bytes, and spans into them. */
#ifndef GALE_HTTP_HEAD_H
#define GALE_HTTP_HEAD_H

#include <linux/kernel.h>
#include <linux/types.h>

struct gale_span {
	u32 offset;
	u32 length;
};

/* The safe methods come first. */
enum gale_method {
	GALE_METHOD_GET,
	GALE_METHOD_HEAD,
	GALE_METHOD_OPTIONS,
	GALE_METHOD_TRACE,
	GALE_METHOD_POST,
	GALE_METHOD_PUT,
	GALE_METHOD_DELETE,
	GALE_METHOD_PATCH,
	GALE_METHOD_CONNECT,
	GALE_METHOD_OTHER,
};

/* The fields that Gale acts on. */
enum gale_field_id {
	GALE_FIELD_OTHER,
	GALE_FIELD_HOST,
	GALE_FIELD_CONTENT_LENGTH,
	GALE_FIELD_TRANSFER_ENCODING,
	GALE_FIELD_CONNECTION,
	GALE_FIELD_KEEP_ALIVE,
	GALE_FIELD_TE,
	GALE_FIELD_UPGRADE,
	GALE_FIELD_EXPECT,
	GALE_FIELD_AUTHORIZATION,
	GALE_FIELD_COOKIE,
	GALE_FIELD_X_FORWARDED_FOR,
	GALE_FIELD_X_FORWARDED_PROTO,
	/* Any other X-Forwarded-*, Forwarded and X-Real-IP; also all of these with _ for -. */
	GALE_FIELD_FORWARDING,
	/* Proxy-Connection, and any OTHER, AUTHORIZATION or COOKIE field that Connection names. */
	GALE_FIELD_HOP,
};

/* A field's line runs from its name to the next field's name, or to the head's fields_end. */
struct gale_field {
	u32 name;
	struct gale_span value; /* without the white space around it */
	union {
		struct {
			u16 name_length;
			u8 id;
			/*
			 * It must be rewritten: a length with blanks behind it or, in a response, a
			 * field with a fold, a space before the colon or a bare LF.
			 */
			bool sloppy;
		};
		u32 tail; /* a name's length alone makes it a tidy GALE_FIELD_OTHER in one store */
	};
};

enum gale_framing {
	GALE_BODY_NONE,
	GALE_BODY_LENGTH,
	GALE_BODY_CHUNKED,
	GALE_BODY_UNTIL_CLOSE,
};

/* The sender closes after this message, or its framing leaves the connection in doubt. */
#define GALE_HEAD_CLOSE BIT(0)
#define GALE_HEAD_HTTP_1_0 BIT(1)
/* An HTTP/1.1 request with no body that asks for a protocol other than h2c. */
#define GALE_HEAD_UPGRADE BIT(2)
/* An HTTP/1.1 request with Expect: 100-continue. */
#define GALE_HEAD_EXPECT BIT(3)
/* The target came in absolute form: host is its authority, and target may lack its first /. */
#define GALE_HEAD_ABSOLUTE BIT(4)
/* Authorization is NTLM or Negotiate, which log in a connection and not a request. */
#define GALE_HEAD_BOUND_AUTH BIT(5)
/*
 * Some line must be rewritten: a sloppy field, a start line with a version above 1.1, or in a
 * response any line with a bare LF or a status line that ends right after its code.
 */
#define GALE_HEAD_SLOPPY BIT(6)
/* The request's TE lists "trailers". */
#define GALE_HEAD_TE_TRAILERS BIT(7)
/* The request came over HTTP/2, and this text was made from its fields. */
#define GALE_HEAD_HTTP_2 BIT(8)

struct gale_head {
	const u8 *data;
	struct gale_field *fields;
	u32 field_count;
	u32 length; /* from data to the end of the empty line */
	u32 fields_start; /* the first byte behind the start line */
	u32 fields_end; /* the first byte of the empty line */
	u32 present; /* BIT(id) of each field other than OTHER */
	u32 repeated; /* the same of each that stands more than once */
	u16 flags;
	u8 framing;
	u8 method;
	u16 status;
	u64 content_length; /* where present has it and framing is not CHUNKED */
	struct gale_span method_name; /* its offset is past any leading empty lines */
	struct gale_span target; /* the path and query, or "*" */
	struct gale_span host; /* empty where an HTTP/1.0 request names none */
	struct gale_span phrase;
};

#define gale_for_each_field(field, head) \
	for (field = (head)->fields; field < (head)->fields + (head)->field_count; field++)

static inline bool gale_method_is_safe(enum gale_method method)
{
	return method <= GALE_METHOD_TRACE;
}

/* The first field of that name, or NULL. */
const struct gale_field *gale_head_find(const struct gale_head *head, const char *lower_name,
					u32 name_length);
/* The value of the first cookie of exactly that name, in any Cookie field. */
bool gale_head_cookie(const struct gale_head *head, const char *name, struct gale_span *value);
/* The seconds in "Keep-Alive: timeout=N", or 0. */
u32 gale_head_keep_alive_timeout(const struct gale_head *head);

#endif
