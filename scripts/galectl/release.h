/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A release is a module with its galed and galectl. The one that runs is a copy, so that a new
 * package changes nothing for it, and so that an upgrade has a way back.
 */
#ifndef GALECTL_RELEASE_H
#define GALECTL_RELEASE_H

#include "scripts/galectl/kernel_module.h"

#define GALECTL_HOME "/var/lib/gale"
#define GALECTL_RUNNING GALECTL_HOME "/running"

/* Whether this program belongs to an installation, and not to a build with gale.ko beside it. */
bool galectl_is_installed(void);
/* Whether gale.service and galed.service look after this program's release. */
bool galectl_has_units(void);

/* The module of this program's release, for the running kernel. Says why if there is none. */
bool galectl_release_find(struct galectl_module_file *module);
/* Whether the loaded module is the one in GALECTL_RUNNING. */
bool galectl_release_is_kept(void);
/* Whether the copy that runs is this program's release, byte for byte. */
bool galectl_release_runs(const struct galectl_module_file *module);
/* Copies this program's release to a spare place. */
bool galectl_release_prepare(const struct galectl_module_file *module);
/* Exchanges the spare copy with the one in GALECTL_RUNNING. */
bool galectl_release_switch(void);

#endif
