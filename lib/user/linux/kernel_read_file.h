/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_KERNEL_READ_FILE_H
#define GALE_USER_KERNEL_READ_FILE_H

#include <errno.h>
#include <stdio.h>
#include <sys/types.h>

/* Only the form that reads a whole file into the caller's buffer. */
#define kernel_read_file_from_path(path, offset, buffer, size, file_size, id) \
	gale_user_read_file(path, *(buffer), size)

static inline ssize_t gale_user_read_file(const char *path, void *buffer, size_t size)
{
	FILE *file = fopen(path, "rb");
	ssize_t result;

	if (!file)
		return -errno;
	result = fread(buffer, 1, size, file);
	if (ferror(file))
		result = -EIO;
	else if (fgetc(file) != EOF)
		result = -EFBIG;
	fclose(file);
	return result;
}

#endif
