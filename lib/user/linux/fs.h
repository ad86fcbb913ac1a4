/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_FS_H
#define GALE_USER_FS_H

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/types.h>
#include <unistd.h>

#define loff_t off_t

/* A pointer to it is a descriptor, or an error below zero. */
struct file;

#define IS_ERR(file) ((intptr_t)(file) < 0)
#define PTR_ERR(file) ((intptr_t)(file))
#define filp_close(file, owner) close((intptr_t)(file))

static inline struct file *filp_open(const char *path, int flags, mode_t mode)
{
	intptr_t descriptor = open(path, flags, mode);

	return (struct file *)(descriptor < 0 ? -errno : descriptor);
}

static inline ssize_t kernel_read(struct file *file, void *buffer, size_t size, off_t *position)
{
	ssize_t result = pread((intptr_t)file, buffer, size, *position);

	if (result < 0)
		return -errno;
	*position += result;
	return result;
}

#endif
