// SPDX-License-Identifier: GPL-2.0
#include "fw/config/values.h"
#include "tests/unit/config_files.h"

static char page[65536];

static void read_page(const char *path)
{
	FILE *file = fopen(path, "r");

	CHECK(file);
	page[fread(page, 1, sizeof(page) - 1, file)] = '\0';
	CHECK(feof(file));
	fclose(file);
}

static void print_range(FILE *out, const struct gale_directive *directive)
{
	char from[GALE_QUANTITY_TEXT], to[GALE_QUANTITY_TEXT];
	enum gale_quantity kind = directive->parse == gale_parse_time	? GALE_TIME :
				  directive->parse == gale_parse_number ? GALE_NUMBER :
									  GALE_SIZE;

	if (directive->max)
		fprintf(out, " From %s to %s.", gale_quantity_format(from, kind, directive->min),
			gale_quantity_format(to, kind, directive->max));
}

static char *row_of(const struct gale_directive *directive)
{
	char scopes[GALE_SCOPES_TEXT], *row;
	size_t size;
	FILE *out = open_memstream(&row, &size);

	fprintf(out, "\n| `%s%s", directive->name, *directive->usage ? " " : "");
	for (const char *usage = directive->usage; *usage; usage++)
		fprintf(out, *usage == '|' ? "\\%c" : "%c", *usage);
	fprintf(out, "%s` | %s | %s | %s", directive->opens ? " { }" : "",
		gale_scopes_format(scopes, directive->scopes), directive->preset ?: "",
		directive->help);
	print_range(out, directive);
	fputs(" |\n", out);
	fclose(out);
	return row;
}

TEST(the_reference_has_each_directive_and_no_other)
{
	u32 rows = 0, missing = 0;

	read_page("docs/configuration.md");
	for (u32 i = 0; i < gale_directive_count; i++) {
		char *row = row_of(&gale_directives[i]);

		if (!strstr(page, row))
			missing += fputs(row + 1, stderr) >= 0;
		free(row);
	}
	if (missing)
		FAIL("docs/configuration.md lacks the %u rows above", missing);
	for (const char *at = page; (at = strstr(at, "\n| `")); at++)
		rows++;
	CHECK_EQ(rows, gale_directive_count);
}

static void load_examples(const char *path)
{
	static const char fence[] = "```gale\n";
	u32 count = 0;

	read_page(path);
	for (char *start = page, *end; (start = strstr(start, fence)); start = end + 1, count++) {
		start += strlen(fence);
		end = strstr(start, "```");
		*end = '\0';
		if (load(start)->warnings)
			FAIL("%s", loaded->warnings->text);
	}
	CHECK(count);
}

TEST(the_examples_of_the_routing_page_load)
{
	load_examples("docs/routing.md");
}

TEST(the_examples_of_the_protection_page_load)
{
	load_examples("docs/protection.md");
}

TEST(the_examples_of_the_cache_page_load)
{
	load_examples("docs/cache.md");
}

TEST(the_examples_of_the_migration_page_load)
{
	load_examples("docs/migration.md");
}

TEST(the_examples_of_the_tls_page_load)
{
	load_examples("docs/tls.md");
}

TEST(the_examples_of_the_monitoring_page_load)
{
	load_examples("docs/monitoring.md");
}

TEST(the_examples_of_the_reference_load)
{
	load_examples("docs/configuration.md");
}

TEST(the_example_of_the_readme_loads)
{
	load_examples("README.md");
}
