// SPDX-License-Identifier: GPL-2.0
#include "lib/version.h"

const char gale_version[] = GALE_VERSION;
