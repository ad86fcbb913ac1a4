// SPDX-License-Identifier: GPL-2.0
/* The report, and the checks of the installation. */
#include "scripts/galectl/doctor.h"

#include <glob.h>
#include <libgen.h>
#include <string.h>

#include "lib/version.h"
#include "scripts/galectl/daemon.h"
#include "scripts/galectl/process.h"
#include "scripts/galectl/release.h"

static json_t *findings, *last_finding;
static u32 problems;

static json_t *text_of(const char *format, va_list arguments)
{
	char text[PATH_MAX + 256];

	vsnprintf(text, sizeof(text), format, arguments);
	return galectl_json_text(text);
}

void galectl_finding(const char *check, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	last_finding = json_pack("{ss sb so sn}", "check", check, "ok", true, "found",
				 text_of(format, arguments), "advice");
	va_end(arguments);
	json_array_append_new(findings, last_finding);
}

void galectl_advise(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	json_object_set_new(last_finding, "advice", text_of(format, arguments));
	va_end(arguments);
	json_object_set_new(last_finding, "ok", json_false());
	problems++;
}

static struct gale_config *check_file(const char *path)
{
	struct gale_config_error error;
	struct gale_config *config = gale_config_load(path, &error);

	galectl_finding("file", config ? "%s is valid" : "%s", config ? path : error.text);
	if (!config)
		galectl_advise("correct it; until then Gale can neither reload nor start");
	return config;
}

static bool demands_signatures(void)
{
	struct galed_setting lockdown = galed_setting("/sys/kernel/security/lockdown");

	return !strcmp(galed_setting("/sys/module/module/parameters/sig_enforce").text, "Y") ||
	       (*lockdown.text && !strstr(lockdown.text, "[none]"));
}

static void check_kernel(const char *kernel)
{
	struct galectl_module_file module;

	if (!galectl_module_find(kernel, &module)) {
		galectl_finding("kernel", "Linux %s has no module", kernel);
		galectl_advise("install linux-headers-%s, and run \"dkms autoinstall -k %s\"; "
			       "or remove that kernel",
			       kernel, kernel);
		return;
	}
	galectl_finding("kernel", "Linux %s has the module %s, %s", kernel, module.version,
			module.is_signed ? "signed" : "not signed");
	if (strcmp(module.version, gale_version))
		galectl_advise("galectl is " GALE_VERSION ": install Gale again");
	else if (!module.is_signed && demands_signatures())
		galectl_advise(
			"this host loads only signed modules: see SECURE BOOT in galectl(8)");
}

/* A folder with only headers, or with what a removed kernel left behind, has no modules.order. */
static void check_kernels(void)
{
	glob_t kernels;

	if (glob("/lib/modules/*/modules.order", 0, NULL, &kernels))
		return;
	for (size_t i = 0; i < kernels.gl_pathc; i++)
		check_kernel(basename(dirname(kernels.gl_pathv[i])));
	globfree(&kernels);
}

static void check_module(void)
{
	struct galed_setting version = galectl_module_version();
	bool stopped = !strcmp(galectl_module_state().text, "stop");

	galectl_finding("module", "%s is loaded%s", version.text, stopped ? ", but stopped" : "");
	if (stopped)
		galectl_advise("run \"galectl start\"");
	else if (strcmp(version.text, gale_version))
		galectl_advise(GALE_VERSION " is installed: run \"galectl upgrade\"");
}

static void check_galed(void)
{
	pid_t galed = galectl_daemon_find();

	galectl_finding("galed", galed > 0 ? "it is attached" :
				 galed	   ? "only root can see whether it is attached" :
					     "it is not attached");
	if (!galed)
		galectl_advise("TLS, logs and names need it: run \"galectl start\"");
}

static void check_boot(void)
{
	bool enabled = GALECTL_RUN("systemctl", "is-enabled", "--quiet", "gale.service");

	galectl_finding("boot", "gale.service is %s", enabled ? "enabled" : "not enabled");
	if (!enabled)
		galectl_advise("systemctl enable gale.service");
}

static void show_findings(void)
{
	const char *check, *found;
	json_t *finding, *advice;
	size_t index;

	json_array_foreach(findings, index, finding) {
		json_unpack(finding, "{ss ss so}", "check", &check, "found", &found, "advice",
			    &advice);
		printf("%-4s %-8s %s\n", json_is_null(advice) ? "ok" : "FIX", check, found);
		if (!json_is_null(advice))
			printf("%13s -> %s\n", "", json_string_value(advice));
	}
}

int galectl_doctor(int argc, char **argv)
{
	struct galed_setting running = galectl_module_config();
	struct gale_config *config;

	if (argc > 2 || (argc == 2 && *argv[1] == '-'))
		return galectl_misused();
	findings = json_array();
	config = check_file(argc == 2		 ? argv[1] :
			    *running.text == '/' ? running.text :
						   DEFAULT_FILE);
	if (galectl_is_installed())
		check_kernels();
	if (galectl_module_is_loaded()) {
		check_module();
		check_galed();
	} else {
		galectl_finding("module", "it is not loaded");
	}
	if (galectl_has_units())
		check_boot();
	galectl_doctor_host(config);
	if (config)
		gale_config_free(config);
	if (galectl_json)
		galectl_print_json(json_pack("{sb sO}", "ok", !problems, "checks", findings));
	else
		show_findings();
	json_decref(findings);
	return problems ? EXIT_REFUSED : EXIT_OK;
}
