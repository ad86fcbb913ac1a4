/* SPDX-License-Identifier: GPL-2.0 */
/* The steps that start, stop and upgrade share. What fails here has said why. */
#ifndef GALECTL_SERVICE_H
#define GALECTL_SERVICE_H

#include "scripts/galectl/release.h"

/*
 * Waits for any other galectl that changes what runs, and keeps the next one waiting until the
 * descriptor is closed. From then on a signal only cuts a drain short.
 */
int galectl_service_seize(void);
/* Reads "[--drain TIME]". */
bool galectl_service_read_drain(int argc, char **argv, u64 *time);
/* Exits unless Gale runs. */
void galectl_service_require_running(void);
/* Loads the release in GALECTL_RUNNING and starts its galed, or leaves nothing loaded. */
bool galectl_service_bring_up(const char *config);
/* Starts what is stopped of a loaded release. */
bool galectl_service_resume(const char *config);
bool galectl_service_take_down(void);

#endif
