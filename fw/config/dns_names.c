// SPDX-License-Identifier: GPL-2.0
#include "fw/config/dns_names.h"

#include <linux/kernel.h>
#include <linux/string.h>

#include "fw/config/addresses.h"
#include "fw/config/values.h"

#define LONGEST_NAME 253
#define LONGEST_LABEL 63

bool gale_is_named_endpoint(const struct gale_word *word)
{
	const char *text = word->text;
	size_t length = strspn(text, GALE_ALPHANUMERIC "_-.");

	return text[length] == ':' && text[length + 1] != '/' && !strchr(text + length + 1, ':') &&
	       strspn(text, GALE_DIGITS ".") < length;
}

/* The name comes without a last dot. */
static const char *name_fault(const char *name)
{
	if (strlen(name) > LONGEST_NAME)
		return "it is longer than 253 bytes";
	for (;;) {
		size_t length = strcspn(name, ".");

		if (!length || length > LONGEST_LABEL)
			return "each part between dots has 1 to 63 bytes";
		if (!name[length])
			return strspn(name, GALE_DIGITS) == length ? "its last part is a number" :
								     NULL;
		name += length + 1;
	}
}

static bool count_name(struct gale_loader *loader, const struct gale_word *word, char *name)
{
	void **slot = gale_check_memory(
		loader, gale_trie_insert(&loader->dns_names, &loader->scratch, name, strlen(name)));

	if (!slot)
		return false;
	if (!*slot && loader->config->dns_name_count++ == GALE_MAX_DNS_NAMES)
		return gale_refuse(loader, &word->place, "more than %u DNS names",
				   GALE_MAX_DNS_NAMES);
	*slot = name;
	return true;
}

bool gale_read_named_endpoint(struct gale_loader *loader, const struct gale_word *word,
			      struct gale_server_config *server)
{
	u32 colon = strcspn(word->text, ":");
	struct gale_word name = *word, port = gale_word_behind(word, colon + 1);
	char *dns_name, *host;
	const char *fault;

	name.length = colon;
	server->dns_name = dns_name = gale_keep_lower_case(loader, &name);
	name.length -= name.text[colon - 1] == '.';
	server->host = host = dns_name ? gale_keep_lower_case(loader, &name) : NULL;
	if (!host)
		return false;
	fault = name_fault(host);
	if (fault)
		return gale_refuse(loader, &word->place, GALE_QUOTED " is not a DNS name: %s",
				   dns_name, fault);
	return gale_read_port(loader, &port, &server->at.port) &&
	       count_name(loader, word, dns_name);
}
