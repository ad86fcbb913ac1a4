#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Fails the installation of a kernel for which DKMS, whose hook runs earlier, built no Gale.
[ ! -x @LIBDIR@/modules ] || exec @LIBDIR@/modules require "$1"
