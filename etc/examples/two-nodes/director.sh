#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# On the director, at each boot. A client that was sent to a node which had just died repeats its
# SYN, and this setting gives that SYN to the other node.
set -eu
modprobe ip_vs
sysctl -w net.ipv4.vs.expire_nodest_conn=1
