/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module and galed say to each other. Each open file of the device has one role.
 *
 * The parent attaches, reads each configuration as an offer, and writes a verdict. For one that it
 * accepts it opens workers. A worker reads a task and writes its result, in turn. Its read returns
 * 0 once its configuration is replaced and its handshakes are over.
 */
#ifndef GALE_TLS_PROTOCOL_H
#define GALE_TLS_PROTOCOL_H

#include <linux/ioctl.h>

#include "fw/config/config.h"
#include "tls/record.h"

#define GALE_DEVICE "gale"
#define GALE_CHANNEL_VERSION 1

/* Takes the version, and returns the bit of each cipher that the kernel has. */
#define GALE_ATTACH _IO('G', 0xe0)
/* Takes an offer's serial. Fails with ESTALE if that configuration is gone. */
#define GALE_WORK _IO('G', 0xe1)
/* Returns the parent's process id, or 0. It never changes, since galectl asks other versions. */
#define GALE_PARENT _IO('G', 0xef)

#define GALE_TLS_MAX_SUBJECT 1024
#define GALE_TLS_MAX_OUTPUT (256 << 10)

/* A configuration's bundle follows. */
struct gale_offer {
	u64 serial;
	bool running; /* it is in force already */
};

struct gale_verdict {
	u64 serial;
	struct gale_config_error error; /* code is 0 if it is accepted */
};

/* What a handshake is for. */
struct gale_tls_purpose {
	u64 server_id; /* of a server_tls line; 0 for a client's handshake */
	struct gale_address server;
	u64 listener; /* its name_bit */
	u32 protocols; /* that the listener offers */
};

/* One whole record follows, or nothing where Gale speaks first. */
struct gale_tls_task {
	u64 cookie; /* from the handshake's last result; 0 at its start */
	bool cancel; /* forget the handshake, and write no result */
	struct gale_tls_purpose purpose;
};

enum gale_tls_progress {
	GALE_TLS_GOES_ON,
	GALE_TLS_DONE,
	GALE_TLS_REFUSED,
};

struct gale_tls_secret {
	u64 sequence; /* of the next record */
	u8 bytes[GALE_TLS_MAX_SECRET]; /* TLS 1.3: the traffic secret; TLS 1.2: the key */
	u8 iv[GALE_TLS_NONCE]; /* TLS 1.2; filled up with zeros */
};

/* The name that the client asked for, its verified subject and bytes for the peer follow. */
struct gale_tls_result {
	u64 cookie;
	u32 progress;
	u32 name_length, subject_length, output_length;

	/* Once it is done. */
	struct gale_tls_suite suite;
	u16 most_text; /* in a record */
	u16 protocol; /* enum gale_protocol */
	u8 resumed;
	u64 client_ca_id; /* of the tls_client_ca that vouches for the subject; or 0 */
	struct gale_tls_secret receive, send;
};

#endif
