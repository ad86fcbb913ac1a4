/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_REASON_H
#define GALE_REASON_H

#include <linux/types.h>

/*
 * Every way in which a request or a connection can fail: its constant, the name of its counter,
 * the status that the client gets if no response has begun (0: none), and its text.
 */
/* clang-format off */
#define GALE_REASONS(X) \
	X(BAD_METHOD, bad_method, 400, "the method is not a token") \
	X(BAD_TARGET, bad_target, 400, "the request target is malformed") \
	X(BAD_VERSION, bad_version, 400, "the HTTP version is malformed") \
	X(UNSUPPORTED_VERSION, unsupported_version, 505, "the HTTP version is not 1.x") \
	X(BAD_LINE_END, bad_line_end, 400, "a line ends with a bare CR or LF") \
	X(EMPTY_LINES, empty_lines, 400, "too many empty lines come before the message") \
	X(BAD_FIELD_NAME, bad_field_name, 400, "a header name is not a token") \
	X(SPACE_BEFORE_COLON, space_before_colon, 400, "a space follows a header name") \
	X(BAD_FIELD_VALUE, bad_field_value, 400, "a header value holds a forbidden byte") \
	X(FOLDED_FIELD, folded_field, 400, "a header is folded over lines") \
	X(NO_HOST, no_host, 400, "the request has no Host") \
	X(TWO_HOSTS, two_hosts, 400, "the request has more than one Host") \
	X(BAD_HOST, bad_host, 400, "the host is malformed") \
	X(BAD_LENGTH, bad_length, 400, "Content-Length is not a number") \
	X(TWO_LENGTHS, two_lengths, 400, "Content-Length is given more than once") \
	X(LENGTH_AND_CHUNKED, length_and_chunked, 400, "both Content-Length and Transfer-Encoding are given") \
	X(BAD_ENCODING, bad_encoding, 400, "Transfer-Encoding is not a single chunked") \
	X(BAD_CONNECTION, bad_connection, 400, "Connection is malformed or names too many headers") \
	X(BAD_CHUNK, bad_chunk, 400, "a chunk is malformed") \
	X(REQUEST_CUT, request_cut, 400, "the client closed in the middle of a request") \
	X(CONNECT_METHOD, connect_method, 501, "CONNECT is not supported") \
	X(BAD_PROXY_HEADER, bad_proxy_header, 0, "the PROXY protocol header is missing or malformed") \
	X(UNTRUSTED_PROXY, untrusted_proxy, 0, "the peer of a proxy_protocol listener is not in trusted_proxies") \
	X(PLAIN_HTTP, plain_http, 400, "a plain HTTP request came to a port for HTTPS") \
	X(HANDSHAKE_FAILED, tls_handshake_failed, 0, "the TLS handshake failed") \
	X(HANDSHAKE_TIMEOUT, tls_handshake_timeout, 0, "the TLS handshake took longer than client_header_timeout") \
	X(TOO_MANY_HANDSHAKES, tls_too_many_handshakes, 0, "too many TLS handshakes are under way") \
	X(NO_GALED, no_galed, 0, "galed is not running, or does not answer") \
	X(BAD_RECORD, tls_bad_record, 0, "a TLS record is malformed, forged or out of place") \
	X(PEER_ALERT, tls_peer_alert, 0, "the peer ended TLS with a fatal alert") \
	X(MISDIRECTED, misdirected, 421, "this site needs a connection of its own, with a client certificate") \
	X(NO_CERTIFICATE, no_client_certificate, 403, "this site needs HTTPS with a client certificate") \
	X(BAD_REWRITE, bad_rewrite, 400, "the rewritten path would have a . or .. segment") \
	X(BLOCKED, blocked, 403, "a rule of an http_chain blocks the request") \
	X(DENIED, denied, 403, "an access list denies the client") \
	X(PEER_DENIED, allow_peer, 403, "the peer is not in allow_peer") \
	X(CLIENT_BLOCKED, client_blocked, 403, "the client is blocked for a time") \
	X(REQUEST_RATE, request_rate, 429, "the client is over request_rate") \
	X(CONNECTION_RATE, tcp_connection_rate, 429, "the client is over tcp_connection_rate") \
	X(HANDSHAKE_RATE, tls_connection_rate, 0, "the client is over tls_connection_rate") \
	X(TOO_MANY_CONNECTIONS, concurrent_tcp_connections, 429, "the client is over concurrent_tcp_connections") \
	X(TOO_MANY_ERRORS, http_resp_code_block, 429, "the client is over http_resp_code_block") \
	X(TOO_SLOW, client_min_rate, 408, "the client is under client_min_rate") \
	X(URI_LENGTH, http_uri_len, 414, "the target is over http_uri_len") \
	X(FIELD_LENGTH, http_hdr_len, 431, "a header is over http_hdr_len") \
	X(BODY_TOO_LARGE, http_body_len, 413, "the body is over http_body_len") \
	X(METHOD_FORBIDDEN, http_methods, 403, "the method is not in http_methods") \
	X(TYPE_MISSING, http_ct_required, 403, "the body has no Content-Type") \
	X(TYPE_FORBIDDEN, http_ct_vals, 403, "the Content-Type is not in http_ct_vals") \
	X(NO_COOKIE, js_challenge, 403, "the client has not passed the JavaScript challenge") \
	X(COOKIE_MISSES, max_misses, 403, "too many requests came without the cookie") \
	X(SESSION_DOWN, session_server_down, 503, "the session's server is down") \
	X(NO_ROUTE, no_route, 404, "no vhost, location or group takes the request") \
	X(NOT_CACHED, only_if_cached, 504, "the request has only-if-cached, and the cache has no response") \
	X(PURGE_DENIED, purge_denied, 403, "the client is not in cache_purge_acl") \
	X(PURGE_BODY, purge_body, 400, "the PURGE of a prefix has a body") \
	X(TOO_MANY_PURGES, too_many_purges, 503, "too many purges of a prefix are waiting") \
	X(TOO_MANY_SCRAPES, too_many_scrapes, 503, "too many requests for the metrics are under way") \
	X(TARGET_TOO_LONG, target_too_long, 414, "the request line is over http_max_header_list_size") \
	X(HEAD_TOO_LARGE, head_too_large, 431, "the head is over http_max_header_list_size") \
	X(TOO_MANY_FIELDS, too_many_fields, 431, "the head has more headers than http_header_cnt") \
	X(HEADER_TIMEOUT, client_header_timeout, 408, "the head took longer than client_header_timeout") \
	X(BODY_TIMEOUT, client_body_timeout, 408, "the body stood still for client_body_timeout") \
	X(SEND_TIMEOUT, client_send_timeout, 0, "the client read nothing for client_send_timeout") \
	X(TUNNEL_TIMEOUT, client_ws_timeout, 0, "the tunnel was idle for client_ws_timeout") \
	X(CLIENT_RESET, client_reset, 0, "the client's connection broke during an exchange") \
	X(URGENT_DATA, urgent_data, 0, "the client sent TCP urgent data") \
	X(CLIENT_STALLED, client_stalled, 503, "a stalled client held a connection that others waited for") \
	X(HTTP2_PREFACE, http2_preface, 400, "the HTTP/2 preface or its SETTINGS are missing") \
	X(HTTP2_BAD_FRAME, http2_bad_frame, 400, "an HTTP/2 frame is malformed or out of place") \
	X(HTTP2_FRAME_SIZE, http2_frame_size, 400, "an HTTP/2 frame has a wrong size") \
	X(HTTP2_BAD_SETTING, http2_bad_setting, 400, "an HTTP/2 setting is out of range") \
	X(HTTP2_FLOW_CONTROL, http2_flow_control, 400, "an HTTP/2 window is overrun or too large") \
	X(HTTP2_BAD_STREAM, http2_bad_stream, 400, "a frame names a stream that the client may not use") \
	X(HTTP2_STREAM_CLOSED, http2_stream_closed, 400, "a frame came for a stream that had ended") \
	X(HTTP2_COMPRESSION, http2_compression, 400, "a header block is not valid HPACK") \
	X(HTTP2_HEADER_BOMB, http2_header_bomb, 431, "a header block is far over http_max_header_list_size") \
	X(HTTP2_FLOOD, http2_flood, 400, "too many frames move no request forward") \
	X(HTTP2_PSEUDO_HEADER, http2_pseudo_header, 400, "a pseudo-header is missing, unknown, repeated or late") \
	X(HTTP2_HOP_FIELD, http2_hop_field, 400, "an HTTP/2 request has a connection-specific header") \
	X(HTTP2_BODY_LENGTH, http2_body_length, 400, "the body does not match content-length") \
	X(HTTP2_REFUSED, http2_refused, 503, "the client is at max_concurrent_streams") \
	X(HTTP2_CANCELLED, http2_cancelled, 0, "the client reset a stream before its response had ended") \
	X(HTTP2_NO_SWITCH, http2_no_switch, 502, "the server answered a WebSocket handshake with 2xx") \
	X(BAD_STATUS, bad_status_line, 502, "the status line is malformed") \
	X(BAD_RESPONSE, bad_response, 502, "the server's response is malformed") \
	X(BAD_UPGRADE, bad_upgrade, 502, "the server switched protocols unasked") \
	X(SERVER_CLOSED, server_closed, 502, "the server closed before it answered") \
	X(RESPONSE_CUT, response_cut, 502, "the server closed in the middle of its response") \
	X(STRAY_BYTES, stray_bytes, 502, "the server sent bytes that belong to no response") \
	X(REQUEUED, requeued, 503, "the request's connection went away before its turn") \
	X(NO_SERVER, no_server, 503, "no server accepts connections") \
	X(EMPTY_GROUP, empty_group, 503, "the group's servers are drained, or its names have no address") \
	X(WAIT_TIMEOUT, server_wait_timeout, 503, "no connection became free within server_wait_timeout") \
	X(TOO_MANY_STREAMS, max_streams, 503, "the server has max_streams tunnels and streams") \
	X(SERVER_SEND_TIMEOUT, server_send_timeout, 504, "the server read nothing for server_send_timeout") \
	X(FORWARD_TIMEOUT, server_forward_timeout, 504, "no response came within server_forward_timeout") \
	X(READ_TIMEOUT, server_read_timeout, 504, "the response stood still for server_read_timeout") \
	X(NO_MEMORY, no_memory, 503, "an allocation failed") \
	X(MEMORY_LIMIT, memory_limit, 503, "Gale is near memory_limit") \
	X(STOPPED, stopped, 503, "Gale was stopped") \
	X(INTERNAL, internal_error, 500, "an invariant of Gale is broken")

enum gale_reason {
	GALE_OK,
#define GALE_REASON_CONSTANT(constant, name, status, text) GALE_##constant,
	GALE_REASONS(GALE_REASON_CONSTANT)
	GALE_REASON_COUNT
};
/* clang-format on */

struct gale_reason_info {
	const char *name;
	const char *text;
	u16 status;
};

extern const struct gale_reason_info gale_reasons[GALE_REASON_COUNT];

#endif
