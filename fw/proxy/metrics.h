/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_PROXY_METRICS_H
#define GALE_PROXY_METRICS_H

struct seq_file;

/* All counters, in Prometheus' text format. It sleeps, and fails for want of memory. */
int gale_metrics_show(struct seq_file *file, void *unused);

#endif
