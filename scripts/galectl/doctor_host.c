// SPDX-License-Identifier: GPL-2.0
/* The checks of the processor and the network's settings. */
#include <glob.h>
#include <libgen.h>
#include <linux/kernel.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "galed/setting.h"
#include "scripts/galectl/doctor.h"

#define INTERFACES "/sys/class/net"
/* The kernel's own defaults. */
#define GOOD_BACKLOG 4096
#define GOOD_PORTS 28232

static void check_avx2(void)
{
	if (!__builtin_cpu_supports("avx2")) {
		galectl_finding("avx2", "the CPU lacks AVX2, so parsing is slower");
		galectl_advise("in a virtual machine, pass the host's CPU model through");
	} else if (!strcmp(galed_setting(GALED_SYSFS "/parameters/avx2").text, "N")) {
		galectl_finding("avx2", "the CPU has AVX2, but the module was told not to use it");
		galectl_advise("remove avx2=0 from /etc/modprobe.d, then stop and start Gale");
	} else {
		galectl_finding("avx2", "the CPU has AVX2");
	}
}

/* As sysfs takes it: groups of 32 CPUs, with commas between them. */
static void write_cpu_mask(char *text, size_t size, long cpus)
{
	size_t used = snprintf(text, size, "%x", U32_MAX >> (-cpus & 31));

	for (long left = (cpus - 1) / 32; left && used < size; left--)
		used += snprintf(text + used, size - used, ",ffffffff");
}

static size_t count_queues(const char *interface, size_t *with_rps)
{
	char pattern[PATH_MAX];
	glob_t queues;
	size_t count;

	snprintf(pattern, sizeof(pattern), INTERFACES "/%s/queues/rx-*", interface);
	if (glob(pattern, 0, NULL, &queues))
		return 0;
	count = queues.gl_pathc;
	for (size_t i = 0; i < count; i++) {
		struct galed_setting mask = galed_setting("%s/rps_cpus", queues.gl_pathv[i]);

		*with_rps += !!mask.text[strspn(mask.text, "0,")];
	}
	globfree(&queues);
	return count;
}

/* A queue for each core is enough, and a core often is two CPUs. */
static void check_interface(const char *interface, long cpus)
{
	size_t with_rps = 0, queues = count_queues(interface, &with_rps);
	char mask[1024];

	if (!queues)
		return;
	galectl_finding("queues", "%s has %zu receive queue%s for %ld CPU%s, %s RPS", interface,
			queues, queues == 1 ? "" : "s", cpus, cpus == 1 ? "" : "s",
			with_rps == queues ? "with" : "without");
	if (with_rps == queues || cpus == 1 || (queues > 1 && 2 * queues >= cpus))
		return;
	write_cpu_mask(mask, sizeof(mask), cpus);
	galectl_advise("RSS: \"ethtool -L %s combined %ld\"; or RPS: \"echo %s | tee " INTERFACES
		       "/%s/queues/rx-*/rps_cpus\"",
		       interface, cpus, mask, interface);
}

/* Bridges, bonds and tunnels have no device, and take packets on the CPU of what is below them. */
static void check_interfaces(void)
{
	glob_t devices;

	if (glob(INTERFACES "/*/device", 0, NULL, &devices))
		return;
	for (size_t i = 0; i < devices.gl_pathc; i++) {
		const char *interface = basename(dirname(devices.gl_pathv[i]));

		if (strcmp(galed_setting(INTERFACES "/%s/operstate", interface).text, "down"))
			check_interface(interface, sysconf(_SC_NPROCESSORS_ONLN));
	}
	globfree(&devices);
}

static void check_backlog(void)
{
	int backlog = atoi(galed_setting("/proc/sys/net/core/somaxconn").text);

	galectl_finding("backlog", "net.core.somaxconn is %d", backlog);
	if (backlog < GOOD_BACKLOG)
		galectl_advise("sysctl -w net.core.somaxconn=%d, then stop and start Gale",
			       GOOD_BACKLOG);
}

/* The most connections that one server may get. Each takes a local port. */
static u64 ports_wanted(const struct gale_config *config)
{
	u64 most = GOOD_PORTS;

	for (u32 i = 0; config && i < config->group_count; i++) {
		const struct gale_group_config *group = &config->groups[i];

		for (u32 j = 0; j < group->server_count; j++)
			most = max(most,
				   (u64)group->servers[j].max_conns + group->queue.max_streams);
	}
	return most;
}

static void check_ports(const struct gale_config *config)
{
	u64 wanted = ports_wanted(config);
	u32 first = 0, last = 0;

	sscanf(galed_setting("/proc/sys/net/ipv4/ip_local_port_range").text, "%u %u", &first,
	       &last);
	galectl_finding("ports", "net.ipv4.ip_local_port_range has %u ports", last - first + 1);
	if (wanted > U16_MAX + 1 - 1024)
		galectl_advise("a server may need %llu: lower max_conns or max_streams, "
			       "or give it more addresses",
			       wanted);
	else if (wanted > last - first + 1)
		galectl_advise("sysctl -w net.ipv4.ip_local_port_range=\"%llu %u\"",
			       U16_MAX + 1 - wanted, U16_MAX);
}

void galectl_doctor_host(const struct gale_config *config)
{
	check_avx2();
	check_interfaces();
	check_backlog();
	check_ports(config);
}
