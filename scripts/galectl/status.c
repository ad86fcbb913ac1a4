// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "scripts/galectl/view.h"

int galectl_status(int argc, char **argv)
{
	json_t *snapshot;
	bool runs;

	if (argc > 1)
		return galectl_misused();
	snapshot = snapshot_take();
	if (!snapshot)
		return galectl_proc_failed("/proc/gale/perfstat");
	runs = !strcmp(text_in(snapshot, "state"), "running");
	if (galectl_json)
		galectl_print_json(json_incref(snapshot));
	else
		view_write(stdout, snapshot);
	json_decref(snapshot);
	return runs ? EXIT_OK : EXIT_REFUSED;
}
