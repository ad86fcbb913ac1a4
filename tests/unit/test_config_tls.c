// SPDX-License-Identifier: GPL-2.0
#include "fw/route/route.h"
#include "tests/unit/config_files.h"

#define PAIR(name) "tls_certificate " name "; tls_certificate_key " name ";"
#define HTTPS "listen 443 proto=https;" SERVER

static const char *certificate_of(const char *host)
{
	return gale_route_name(loaded, 0, host)->tls->certificates.of[0].path;
}

static u64 client_ca_of(const char *host)
{
	return gale_site_client_ca(gale_route_name(loaded, 0, host));
}

TEST(a_vhost_inherits_what_it_does_not_set)
{
	load(HTTPS PAIR("top") "tls_client_ca ca; vhost a { " PAIR(
		"a") " }"
		     "vhost *.b { tls_client_ca off; } vhost c { tls_client_ca other; }");
	CHECK_STR(certificate_of("a"), "a");
	CHECK_EQ(gale_route_name(loaded, 0, "a")->tls->certificates.count, 1);
	CHECK_STR(certificate_of("x.b"), "top");
	CHECK_STR(certificate_of(""), "top");
	CHECK(client_ca_of("a") && client_ca_of("a") == client_ca_of(""));
	CHECK(!client_ca_of("x.b"));
	CHECK(client_ca_of("c") && client_ca_of("c") != client_ca_of("a"));
}

TEST(the_first_certificate_stands_in_for_a_missing_one)
{
	load(HTTPS "vhost a { } vhost b { " PAIR("b") " } vhost c { " PAIR("c") " }");
	CHECK_STR(loaded->tls.fallback->certificates.of[0].path, "b");
}

TEST(server_tls_is_inherited_and_known_by_its_options)
{
	load("server_tls name=a;" SERVER "srv_group same { server_tls name=A;" SERVER "}"
	     "srv_group other { server_tls ca=a;" SERVER
	     "} srv_group plain { server_tls off;" SERVER "}");
	CHECK(loaded->groups[0].queue.tls_id);
	CHECK(loaded->groups[1].queue.tls_id == loaded->groups[0].queue.tls_id);
	CHECK(loaded->groups[2].queue.tls_id != loaded->groups[0].queue.tls_id);
	CHECK(!loaded->groups[3].queue.tls_id);
}

TEST(mistakes_are_named)
{
	static const struct refusal cases[] = {
		{ HTTPS, "1:1", "needs a tls_certificate" },
		{ HTTPS "tls_certificate a;", "2:17", "has no tls_certificate_key" },
		{ HTTPS "tls_certificate_key a;", "2:21", "has no tls_certificate" },
		{ HTTPS PAIR("a") PAIR("b") "\ntls_certificate c;", "3:1", "at most two" },
		{ SERVER "server_tls name=a/b;", "2:17", "not a host name" },
		{ SERVER "server_tls; server_proxy_protocol;", "1:1", "cannot have both" },
	};

	check_refusals(cases, ARRAY_SIZE(cases));
	CHECK(strstr(load(SERVER PAIR("a"))->warnings->text, "has no effect"));
}

TEST(a_bundle_gives_the_same_configuration_without_the_files)
{
	struct gale_config *copy;

	write_file("empty", "");
	write_file("site", "vhost a { " PAIR("a") " return 200 file=empty; }");
	load(HTTPS "include empty; include site;");
	CHECK(!remove("gale.conf") && !remove("site") && !remove("empty"));
	copy = gale_config_load_bundle(&loaded->bundle, &load_error);
	CHECK(copy);
	CHECK_STR(copy->tls.fallback->certificates.of[0].place.file, "site");
	gale_config_free(copy);
	CHECK(!gale_config_load_bundle(
		&(struct gale_bundle){ loaded->bundle.bytes, loaded->bundle.size - 1 },
		&load_error));
}
