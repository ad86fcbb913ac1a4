// SPDX-License-Identifier: GPL-2.0
#include "fw/config/limits.h"

#include <linux/string.h>

#include "fw/config/block.h"
#include "fw/config/sites.h"
#include "fw/config/values.h"

#define NANOSECONDS_PER_MS 1000000ULL
#define DEFAULT_GRACE 10000
#define LONGEST_METHOD 32
#define LONGEST_TYPE 255

u64 gale_site_meter(const struct gale_site *site, enum gale_meter meter)
{
	const char *vhost = site->vhost ?: "", *location = site->location ?: "";
	siphash_key_t key = {};

	key.key[0] = siphash(vhost, strlen(vhost), &key);
	return siphash(location, strlen(location), &key) + meter;
}

bool gale_parse_rate(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_word number = *entry->values;
	const char *unit = number.text + strcspn(number.text, "/");
	u64 period = strcmp(unit, "/m") ? 1000 : 60000;
	struct gale_rate_limit *limit = field;

	if (*unit && strcmp(unit, "/s") && strcmp(unit, "/m"))
		return gale_refuse_value(loader, entry, entry->values);
	number.length = unit - number.text;
	number.text = gale_keep_word(loader, &number);
	if (!number.text || !gale_read_quantity(loader, &number, entry->directive->name,
						GALE_NUMBER, 0, GALE_MAX_RATE, &limit->count))
		return false;
	limit->rate.interval = limit->count ? period * NANOSECONDS_PER_MS / limit->count : 0;
	return true;
}

bool gale_parse_min_rate(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_option grace = { .key = "grace=" };
	struct gale_limits *limits = field;

	limits->grace = DEFAULT_GRACE;
	return gale_read_quantity(loader, entry->values, entry->directive->name, GALE_SIZE, 0,
				  1 << 30, &limits->min_rate) &&
	       gale_read_options(loader, entry, 1, &grace, 1) &&
	       (!grace.value.text || gale_read_quantity(loader, &grace.value, "grace", GALE_TIME, 1,
							GALE_MAX_TIME, &limits->grace));
}

typedef bool name_reader(struct gale_loader *loader, const struct gale_word *word,
			 struct gale_pattern *name);

static bool read_names(struct gale_loader *loader, const struct gale_entry *entry,
		       struct gale_names *names, name_reader *read)
{
	struct gale_pattern *each = gale_keep(loader, entry->value_count * sizeof(*each));

	*names = (struct gale_names){ .each = each };
	if (!each || (entry->value_count == 1 && gale_word_equals(entry->values, "*")))
		return each;
	for (; names->count < entry->value_count; names->count++) {
		const struct gale_word *word = &entry->values[names->count];

		if (gale_word_equals(word, "*") || gale_directive_find(word->text, GALE_IN_LIMITS))
			return gale_refuse_value(loader, entry, word);
		if (!read(loader, word, &each[names->count]))
			return false;
	}
	return true;
}

static bool read_method(struct gale_loader *loader, const struct gale_word *word,
			struct gale_pattern *name)
{
	u8 *upper = gale_check_token(loader, word, LONGEST_METHOD) ?
			    gale_keep_copy(loader, word->text, word->length) :
			    NULL;

	for (u32 i = 0; upper && i < word->length; i++)
		if (upper[i] >= 'a' && upper[i] <= 'z')
			upper[i] -= 'a' - 'A';
	*name = (struct gale_pattern){ upper, word->length, GALE_MATCH_EQUAL };
	return upper;
}

bool gale_parse_methods(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	return read_names(loader, entry, field, read_method);
}

static bool read_type(struct gale_loader *loader, const struct gale_word *word,
		      struct gale_pattern *name)
{
	static const char letters[] = GALE_ALPHANUMERIC "!#$&^_.+-";
	u32 slash = strspn(word->text, letters);
	bool is_family = !strcmp(word->text + slash, "/*");
	struct gale_word subtype = gale_word_behind(word, min(slash + 1, word->length));

	if (!slash || word->text[slash] != '/' || word->length > LONGEST_TYPE ||
	    !(is_family || gale_word_is_made_of(&subtype, letters)))
		return gale_refuse(loader, &word->place,
				   GALE_QUOTED " is not a media type such as text/plain or image/*",
				   word->text);
	name->bytes = (const u8 *)gale_keep_lower_case(loader, word);
	name->length = word->length - is_family;
	name->match = is_family ? GALE_MATCH_PREFIX : GALE_MATCH_EQUAL;
	return name->bytes;
}

bool gale_parse_content_types(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	return read_names(loader, entry, field, read_type);
}

bool gale_parse_resp_code_block(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_limits *limits = field;
	struct gale_status_range *codes;
	u32 count, most, time;

	limits->errors = (struct gale_rate){};
	if (entry->value_count == 1 && gale_word_equals(entry->values, "off"))
		return true;
	if (entry->value_count < 3)
		return gale_refuse_missing(loader, entry);
	count = entry->value_count - 2;
	codes = gale_keep(loader, count * sizeof(*codes));
	if (!codes ||
	    !gale_read_quantity(loader, &entry->values[count], "count", GALE_NUMBER, 1, 1000000,
				&most) ||
	    !gale_read_quantity(loader, &entry->values[count + 1], "time", GALE_TIME, 1,
				GALE_MAX_TIME, &time))
		return false;
	for (u32 i = 0; i < count; i++)
		if (!gale_read_statuses(loader, &entry->values[i], &codes[i]))
			return false;
	limits->error_codes = codes;
	limits->error_code_count = count;
	/* A response cannot be refused, so it is the one too many that empties the bucket. */
	limits->errors.burst = most + 1;
	limits->errors.interval = time * NANOSECONDS_PER_MS / most;
	return true;
}

static bool place_limit(struct gale_loader *loader, const struct gale_entry *entry,
			const struct gale_site *site, struct gale_limits *limits)
{
	switch (entry->directive->variant) {
	case GALE_LIMIT_REQUESTS:
		limits->requests.rate.meter = gale_site_meter(site, GALE_METER_REQUESTS);
		return true;
	case GALE_LIMIT_ERRORS:
		limits->errors.meter = gale_site_meter(site, GALE_METER_ERRORS);
		return true;
	case GALE_LIMIT_CONNECTIONS:
		return site == &loader->config->top ||
		       gale_refuse(
			       loader, &entry->place,
			       "%s acts before a site is known, so it belongs in the top level's frang_limits",
			       entry->directive->name);
	default:
		return true;
	}
}

/* An inherited burst may outlast its rate, which an inner level can lift. */
static bool settle_rate(struct gale_loader *loader, const struct gale_entry *block,
			struct gale_limits *limits, struct gale_rate_limit *limit)
{
	const struct gale_entry *entry;

	limit->rate.burst = limit->burst ?: limit->count;
	loader->config->protection.meters |= !!limit->count;
	gale_for_each_entry(entry, block)
		if ((u8 *)limits + entry->directive->offset == (u8 *)&limit->burst && !limit->count)
			return gale_refuse(loader, &entry->place, "%s needs its rate",
					   entry->directive->name);
	return true;
}

static void note_needs(struct gale_protection *protection, const struct gale_limits *limits)
{
	protection->guards = true;
	protection->meters |= limits->concurrent || limits->errors.interval;
	protection->blocks |= !!limits->block_time;
	protection->paces |= !!limits->min_rate;
	protection->limits_connections |= limits->concurrent || limits->connections.count;
	protection->uri_length = max(protection->uri_length, limits->uri_length ?: U32_MAX);
	protection->field_length = max(protection->field_length, limits->field_length ?: U32_MAX);
}

bool gale_parse_limits(struct gale_loader *loader, struct gale_entry *block, void *field)
{
	struct gale_site *site = ((struct gale_site_draft *)field)->site;
	struct gale_limits *limits = gale_keep(loader, sizeof(*limits));
	struct gale_homes homes = { { [GALE_HOME_LIMITS] = limits } };
	const struct gale_entry *entry;

	if (!limits)
		return false;
	if (site->limits)
		*limits = *site->limits;
	site->limits = limits;
	limits->connections.rate.meter = GALE_METER_CONNECTIONS;
	limits->handshakes.rate.meter = GALE_METER_HANDSHAKES;
	if (!gale_block_parse(loader, block, &homes))
		return false;
	gale_for_each_entry(entry, block)
		if (!place_limit(loader, entry, site, limits))
			return false;
	note_needs(&loader->config->protection, limits);
	return settle_rate(loader, block, limits, &limits->requests) &&
	       settle_rate(loader, block, limits, &limits->connections) &&
	       settle_rate(loader, block, limits, &limits->handshakes);
}

void gale_limits_finish(struct gale_config *config)
{
	struct gale_protection *protection = &config->protection;

	protection->limits_heads = config->top.limits &&
				   min(protection->uri_length, protection->field_length) < U32_MAX;
}

bool gale_parse_block_action(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	const struct gale_word *kind = entry->values, *action = kind + 1;
	bool is_attack = gale_word_equals(kind, "attack"), drops = gale_word_equals(action, "drop");
	struct gale_protection *protection = field;

	if (!is_attack && !gale_word_equals(kind, "error"))
		return gale_refuse_value(loader, entry, kind);
	if (!drops && !gale_word_equals(action, "reply"))
		return gale_refuse_value(loader, entry, action);
	*(is_attack ? &protection->drops_attacks : &protection->drops_errors) = drops;
	return gale_register(loader, &loader->block_actions, kind->text, kind->length, entry,
			     kind->text);
}

bool gale_parse_whitelist_mark(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	u32 *marks = gale_keep(loader, entry->value_count * sizeof(*marks));
	struct gale_protection *protection = field;

	for (u32 i = 0; marks && i < entry->value_count; i++) {
		if (!gale_read_code(loader, &entry->values[i], "mark", &marks[i]))
			return false;
		if (!marks[i])
			return gale_refuse(loader, &entry->values[i].place,
					   "0 is the mark of every unmarked packet");
	}
	protection->marks = marks;
	protection->mark_count = entry->value_count;
	return marks;
}
