/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_SORT_H
#define GALE_USER_SORT_H

#include <stdlib.h>

#define sort(base, count, size, compare, swap) qsort(base, count, size, compare)

#endif
