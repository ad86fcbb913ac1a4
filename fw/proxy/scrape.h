/* SPDX-License-Identifier: GPL-2.0 */
/* The answer of a metrics location. Its text may be long, so a worker writes it, not the loop. */
#ifndef GALE_PROXY_SCRAPE_H
#define GALE_PROXY_SCRAPE_H

#include "fw/proxy/exchange.h"

int gale_scrapes_init(void);
/* No exchange may be left. */
void gale_scrapes_exit(void);

enum gale_reason gale_scrape_open(struct gale_exchange *exchange);
/* Sends as much of the text as there is, and as the window allows. */
void gale_scrape_advance(struct gale_exchange *exchange);
void gale_scrape_close(struct gale_exchange *exchange);

#endif
