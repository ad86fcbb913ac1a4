/* SPDX-License-Identifier: GPL-2.0 */
/* The framing of TLS records, and the messages that may come after a handshake. */
#ifndef GALE_TLS_RECORD_H
#define GALE_TLS_RECORD_H

#include <linux/types.h>

#define GALE_TLS_HEADER 5
#define GALE_TLS_TAG 16
#define GALE_TLS_NONCE 12
#define GALE_TLS_MAX_PREFIX 13 /* a header and an explicit nonce */
#define GALE_TLS_MAX_ASSOCIATED 13
#define GALE_TLS_MAX_SECRET 48
#define GALE_TLS_MAX_TEXT 16384
#define GALE_TLS_MAX_RECORD (GALE_TLS_HEADER + GALE_TLS_MAX_TEXT + 256)

enum gale_tls_type {
	GALE_TLS_CHANGE_CIPHER = 20,
	GALE_TLS_ALERT,
	GALE_TLS_HANDSHAKE,
	GALE_TLS_DATA,
};

/* As a function's result, 0 says that nothing is wrong. */
enum gale_tls_alert {
	GALE_ALERT_CLOSE_NOTIFY = 0,
	GALE_ALERT_UNEXPECTED_MESSAGE = 10,
	GALE_ALERT_BAD_RECORD_MAC = 20,
	GALE_ALERT_RECORD_OVERFLOW = 22,
	GALE_ALERT_ILLEGAL_PARAMETER = 47,
	GALE_ALERT_DECODE_ERROR = 50,
	GALE_ALERT_PROTOCOL_VERSION = 70,
	GALE_ALERT_INTERNAL_ERROR = 80,
	GALE_ALERT_USER_CANCELED = 90,
	GALE_ALERT_NO_RENEGOTIATION = 100,
};

enum gale_tls_message {
	GALE_TLS_NEW_TICKET = 4,
	GALE_TLS_KEY_UPDATE = 24,
};

enum gale_tls_cipher {
	GALE_AES_128_GCM,
	GALE_AES_256_GCM,
	GALE_CHACHA20_POLY1305,
	GALE_CIPHER_COUNT
};

struct gale_tls_suite {
	u8 cipher;
	u8 legacy; /* TLS 1.2 */
};

/* What the cipher needs for one record. */
struct gale_tls_frame {
	u8 nonce[GALE_TLS_NONCE];
	u8 associated[GALE_TLS_MAX_ASSOCIATED];
	u8 associated_length;
};

enum gale_tls_event {
	GALE_TLS_PEER_CLOSED = 1,
	GALE_TLS_PEER_FAILED = 2,
	GALE_TLS_PEER_RENEWED = 4, /* its next record has a new key */
	GALE_TLS_PEER_ASKS = 8, /* for a new key in the other direction */
};

/* Reads what records hold other than data. All zero is a new one, for a client's records. */
struct gale_tls_control {
	bool from_server;
	u8 events; /* the caller clears them */
	u8 have;
	u8 bytes[5]; /* the start of a message */
	u32 to_skip;
};

static inline u32 gale_tls_key_length(struct gale_tls_suite suite)
{
	return suite.cipher == GALE_AES_128_GCM ? 16 : 32;
}

/* The bytes of a record that come before its cipher text. */
static inline u32 gale_tls_prefix_length(struct gale_tls_suite suite)
{
	return suite.legacy && suite.cipher != GALE_CHACHA20_POLY1305 ? GALE_TLS_MAX_PREFIX :
									GALE_TLS_HEADER;
}

/* With its header. */
static inline u32 gale_tls_record_length(const u8 *header)
{
	return GALE_TLS_HEADER + (header[3] << 8 | header[4]);
}

/* These two judge a record by its header: during the handshake, and after it. */
enum gale_tls_alert gale_tls_check_early(const u8 *header);
enum gale_tls_alert gale_tls_check(struct gale_tls_suite suite, const u8 *header);

/* length is that of the cipher text without its tag, so in TLS 1.3 it counts the inner type. */
void gale_tls_write_prefix(u8 *prefix, struct gale_tls_suite suite, u64 sequence, u8 type,
			   u32 length);
void gale_tls_frame(struct gale_tls_frame *frame, struct gale_tls_suite suite, const u8 *iv,
		    u64 sequence, const u8 *prefix);

/* Judges a record that was opened. The text of one that is not data goes to the next function. */
enum gale_tls_alert gale_tls_control_begin(struct gale_tls_control *control,
					   struct gale_tls_suite suite, u8 type, u32 length);
/* Takes a piece of the record; left is what follows the piece. */
enum gale_tls_alert gale_tls_control_read(struct gale_tls_control *control,
					  struct gale_tls_suite suite, u8 type, const u8 *data,
					  u32 length, u32 left);

#endif
