/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_NAMEI_H
#define GALE_USER_NAMEI_H

#include <errno.h>
#include <linux/types.h>
#include <sys/stat.h>

struct path {
	struct stat status;
};

struct kstat {
	u64 dev, ino, size;
	mode_t mode;
};

#define kern_path(name, flags, path) (stat(name, &(path)->status) ? -errno : 0)
#define vfs_getattr(path, out, mask, flags) gale_user_getattr(&(path)->status, out)
#define path_put(path) ((void)(path))

static inline int gale_user_getattr(const struct stat *status, struct kstat *out)
{
	*out = (struct kstat){ status->st_dev, status->st_ino, status->st_size, status->st_mode };
	return 0;
}

#endif
