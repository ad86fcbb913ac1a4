// SPDX-License-Identifier: GPL-2.0
/* A worker parses what strangers send, so nothing that it writes is taken on trust. */
#include <linux/uaccess.h>

#include "fw/net/budget.h"
#include "tls/worker.h"

#define SHORTEST_RECORD_LIMIT 512

ssize_t gale_tls_worker_read(struct gale_tls_worker *worker, char __user *to, size_t size)
{
	struct gale_tls_letter *letter = NULL;
	struct gale_tls_task task;
	ssize_t result;

	if (worker->serving || size < sizeof(task) + GALE_TLS_MAX_RECORD)
		return -EINVAL;
	if (wait_event_interruptible(worker->wait,
				     (result = gale_tls_worker_take(worker, &task, &letter)) >= 0))
		return -ERESTARTSYS;
	if (!result)
		return 0;
	result = sizeof(task) + (letter ? letter->length : 0);
	if (copy_to_user(to, &task, sizeof(task)) ||
	    (letter && copy_to_user(to + sizeof(task), letter->bytes, letter->length)))
		result = -EFAULT;
	gale_tls_letter_free(letter);
	return result;
}

static bool is_sound(const struct gale_tls_result *result, size_t size)
{
	if (result->name_length > GALE_MAX_HOST || result->subject_length > GALE_TLS_MAX_SUBJECT ||
	    result->output_length > GALE_TLS_MAX_OUTPUT ||
	    size != sizeof(*result) + result->name_length + result->subject_length +
			    result->output_length)
		return false;
	if (result->progress != GALE_TLS_DONE)
		return result->progress == (result->cookie ? GALE_TLS_GOES_ON : GALE_TLS_REFUSED);
	return !result->cookie && result->suite.cipher < GALE_CIPHER_COUNT &&
	       result->suite.legacy <= 1 && result->protocol < GALE_PROTOCOL_COUNT &&
	       result->most_text >= SHORTEST_RECORD_LIMIT && result->most_text <= GALE_TLS_MAX_TEXT;
}

static bool copy_text(char *to, const char __user *from, u32 length)
{
	if (copy_from_user(to, from, length))
		return false;
	while (length--)
		if (to[length] < ' ' || to[length] > '~')
			return false;
	return true;
}

static bool set_up_session(struct gale_tls_reply *reply, const char __user *texts)
{
	const struct gale_tls_result *result = &reply->result;
	u32 name = result->name_length, subject = result->subject_length;

	if (gale_tls_key_init(&reply->receive, result->suite, &result->receive) ||
	    gale_tls_key_init(&reply->send, result->suite, &result->send))
		return false;
	if (!name && !subject)
		return true;
	reply->names = gale_alloc(name + subject + 2);
	return reply->names && copy_text(reply->names, texts, name) &&
	       copy_text(reply->names + name + 1, texts + name, subject);
}

static struct gale_tls_reply *reply_for(const struct gale_tls_result *result,
					const char __user *texts)
{
	const char __user *output = texts + result->name_length + result->subject_length;
	struct gale_tls_reply *reply = NULL;

	if (!gale_fault(GALE_FAULT_TLS))
		reply = gale_alloc(struct_size(reply, output, result->output_length));
	if (!reply)
		return NULL;
	reply->result = *result;
	if (!copy_from_user(reply->output, output, result->output_length) &&
	    (result->progress != GALE_TLS_DONE || set_up_session(reply, texts)))
		return reply;
	gale_tls_reply_free(reply);
	return NULL;
}

ssize_t gale_tls_worker_write(struct gale_tls_worker *worker, const char __user *from, size_t size)
{
	struct gale_tls_result result;
	bool sound = worker->serving && size >= sizeof(result) &&
		     !copy_from_user(&result, from, sizeof(result)) && is_sound(&result, size);

	if (sound)
		gale_tls_worker_answer(worker, result.cookie,
				       reply_for(&result, from + sizeof(result)));
	memzero_explicit(&result, sizeof(result));
	return sound ? size : -EINVAL;
}
