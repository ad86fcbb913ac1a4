/* SPDX-License-Identifier: GPL-2.0 */
/* A text that fills the terminal, and scrolls. */
#ifndef GALECTL_SCREEN_H
#define GALECTL_SCREEN_H

#include <stdbool.h>

/* Fails if the terminal cannot do that. */
bool screen_open(void);
/* Shows the text until a key is pressed or the time is over. Returns false if that key ends it. */
bool screen_show(const char *text, int milliseconds);
void screen_close(void);

#endif
