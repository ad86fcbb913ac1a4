#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The guest's first process. The kernel's command line sets scratch, ipv4 and ipv6.
/bin/busybox --install -s /bin
set -e
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t debugfs debug /sys/kernel/debug
for driver in /drivers/*; do [ ! -e "$driver" ] || insmod "$driver"; done

nine=trans=virtio,version=9p2000.L,msize=512000
mkdir -p "${scratch:?}"
mount -t 9p -o $nine scratch "$scratch"
mount -t 9p -o $nine,ro,cache=loose root /host
mount -t tmpfs run /host/run
for shared in /dev /proc /sys "$scratch"; do mount -o rbind "$shared" "/host$shared"; done

echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
echo 0 >/proc/sys/net/ipv6/conf/eth0/accept_dad
ip link set lo up
ip link set eth0 up
ip address add "${ipv4:?}/24" dev eth0
ip address add "${ipv6:?}/64" dev eth0
# The link has one queue, so only RPS brings packets to the other CPUs.
printf '%x\n' $(((1 << $(nproc)) - 1)) >/sys/class/net/eth0/queues/rx-0/rps_cpus

# shellcheck disable=SC3045
ulimit -n 200000
until ls /dev/vport*p1 >/dev/null 2>&1; do sleep 0.05; done
exec 3<>"$(echo /dev/vport*p1)"
exec sh <&3 >&3 2>&3 3>&-
