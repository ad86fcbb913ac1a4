/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_CTYPE_H
#define GALE_USER_CTYPE_H

#include <ctype.h>

#endif
