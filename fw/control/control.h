/* SPDX-License-Identifier: GPL-2.0 */
/* Start, reload and stop. All of it sleeps, and one lock puts the calls in order. */
#ifndef GALE_CONTROL_CONTROL_H
#define GALE_CONTROL_CONTROL_H

#include <linux/types.h>

struct gale_generation;
struct seq_file;

/* A relative path is taken from the calling task's directory. */
int gale_control_init(const char *path);
/* Stops without a drain, and refuses every later start. */
void gale_control_exit(void);

/* Starts or reloads. A failure changes nothing but the last error. */
int gale_start(void);
void gale_stop(void);
bool gale_is_running(void);
void gale_last_error_show(struct seq_file *file);

/* For changes between reloads. The first fails if the task is killed, as a stop may take long. */
int gale_control_lock(void);
bool gale_control_trylock(void);
void gale_control_unlock(void);
/* Under that lock. NULL while Gale is stopped. */
struct gale_generation *gale_control_generation(void);

#endif
