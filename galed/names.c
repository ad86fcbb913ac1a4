// SPDX-License-Identifier: GPL-2.0
#include "galed/names.h"

#include <err.h>
#include <errno.h>
#include <linux/kernel.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "galed/lookup.h"

#define MOST_LOOKUPS 128
/* Times are in milliseconds. */
#define TICK 100
#define RETRY 1000
/* Some DNS servers never answer for AAAA. The other family's answer waits this long for it. */
#define WAIT_FOR_BOTH 300

struct name {
	struct name *next;
	struct gale_resolution known; /* to the module */
	struct galed_lookup *lookup; /* or NULL */
	u64 due, asked_at;
};

static struct name *names;
static u32 lookups;

static u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_BOOTTIME, &time);
	return time.tv_sec * 1000ULL + time.tv_nsec / 1000000;
}

static void end_lookup(struct name *name)
{
	lookups -= !!name->lookup;
	galed_lookup_free(name->lookup);
	name->lookup = NULL;
}

/* Takes the name out of the list, or makes a new one. */
static struct name *take(struct name **list, const char *text)
{
	struct name *name;

	while ((name = *list) && strcmp(name->known.name, text))
		list = &name->next;
	if (name)
		*list = name->next;
	else if (!(name = calloc(1, sizeof(*name))))
		err(EXIT_FAILURE, "the resolver cannot keep a name");
	return name;
}

/* The module has the last answers, so a new resolver goes on where the old one ended. */
static void read_names(int file)
{
	static char line[GALE_RESOLUTION_TEXT];
	FILE *list = lseek(file, 0, SEEK_SET) ? NULL : fdopen(dup(file), "r");
	struct name *old = names, **end = &names, *name;
	struct gale_resolution known;

	while (list && fgets(line, sizeof(line), list) && gale_resolution_parse(&known, line)) {
		*end = name = take(&old, known.name);
		end = &name->next;
		name->known = known;
		if (known.state == GALE_NAME_PENDING)
			name->due = 0;
	}
	if (!list || !feof(list))
		err(EXIT_FAILURE, "the resolver cannot read " GALE_NAMES_FILE);
	fclose(list);
	*end = NULL;
	while ((name = old)) {
		old = name->next;
		end_lookup(name);
		free(name);
	}
}

/* The one that has waited longest, so that silent names cannot starve the others. */
static struct name *first_due(void)
{
	struct name *first = NULL;

	for (struct name *name = names; name; name = name->next)
		if (!name->lookup && (!first || name->due < first->due))
			first = name;
	return first;
}

/* Returns how long to wait before the next call. */
static int start_lookups(void)
{
	u64 time = now();
	struct name *name;

	while ((name = first_due()) && name->due <= time && lookups < MOST_LOOKUPS) {
		name->asked_at = now();
		name->due = time + RETRY;
		name->lookup = galed_lookup_start(name->known.name);
		if (name->lookup)
			lookups++;
		else
			warnx("cannot look up %s: c-ares does not start", name->known.name);
	}
	return lookups ? TICK : name->due - time;
}

static bool tell(int file, struct name *name)
{
	static char line[GALE_RESOLUTION_TEXT];
	struct gale_resolution result;

	if (!galed_lookup_result(name->lookup, &name->known, &result))
		return true;
	if (write(file, line, gale_resolution_format(line, &result)) < 0) {
		/* A reload may just have removed it. */
		if (errno != ENOENT)
			warn("the module takes no answer for %s", result.name);
		return false;
	}
	name->known = result;
	return true;
}

static void advance(int file, struct name *name)
{
	galed_lookup_advance(name->lookup);
	if (galed_lookup_is_done(name->lookup)) {
		u32 lifetime = galed_lookup_lifetime(name->lookup) * 1000;

		name->due = now() + (tell(file, name) ? lifetime : RETRY);
		end_lookup(name);
	} else if (now() >= name->asked_at + WAIT_FOR_BOTH) {
		tell(file, name);
	}
}

void galed_names_follow(int file)
{
	static struct pollfd events[1 + MOST_LOOKUPS * GALED_LOOKUP_SOCKETS];

	for (read_names(file); names;) {
		int timeout = start_lookups();
		u32 count = 1;

		events[0] = (struct pollfd){ file, POLLIN };
		for (struct name *name = names; name; name = name->next)
			if (name->lookup)
				count += galed_lookup_watch(name->lookup, events + count);
		poll(events, count, timeout);
		for (struct name *name = names; name; name = name->next)
			if (name->lookup)
				advance(file, name);
		if (events[0].revents)
			read_names(file);
	}
}
