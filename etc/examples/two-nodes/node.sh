#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# On each node, at each boot. It takes packets for the shared address, but only the director may
# answer ARP for that.
set -eu
sysctl -w net.ipv4.conf.all.arp_ignore=1 net.ipv4.conf.all.arp_announce=2
ip address add 192.0.2.100/32 dev lo
