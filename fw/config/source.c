// SPDX-License-Identifier: GPL-2.0
#include "fw/config/source.h"

#include <linux/errno.h>
#include <linux/fs.h>
#include <linux/kernel.h>
#include <linux/namei.h>
#include <linux/string.h>

#include "fw/config/bundle.h"

/* Opening a file takes time however small it is. */
#define LEAST_CHARGE 256

static const char *error_text(int code, const char *name)
{
	switch (code) {
	case -ENOENT:
		return strchr(name, '*') ? "no such file; wildcards are not expanded" :
					   "no such file";
	case -EACCES:
	case -EPERM:
		return "permission denied";
	case -ENOTDIR:
		return "a part of its path is not a folder";
	case -EISDIR:
		return "it is not a regular file";
	case -ELOOP:
		return "too many symbolic links";
	case -ENAMETOOLONG:
		return "its name is too long";
	case -EFBIG:
		return "it grew while it was read";
	case -ENOMEM:
		return "out of memory";
	default:
		return "input/output error";
	}
}

static bool refuse_file(struct gale_loader *loader, const struct gale_word *name, const char *path,
			int code)
{
	gale_report_error(loader, &name->place, "cannot read \"%.200s\": %s", path,
			  error_text(code, name->text));
	loader->error->code = code;
	return false;
}

const char *gale_source_path(struct gale_loader *loader, const struct gale_word *name)
{
	const char *base = name->place.file, *slash = strrchr(base, '/');
	size_t folder = slash && name->place.line && name->text[0] != '/' ? slash + 1 - base : 0;
	char *path = gale_keep(loader, folder + name->length + 1);

	if (path) {
		memcpy(path, base, folder);
		memcpy(path + folder, name->text, name->length);
	}
	return path;
}

/* FNV-1a. Only the operator chooses what it is given. */
u64 gale_identify(u64 id, const char *text)
{
	id ^= 0xcbf29ce484222325;
	for (; text && *text; text++)
		id = (id ^ (u8)*text) * 0x100000001b3;
	return id * 2 + 1;
}

bool gale_read_file_name(struct gale_loader *loader, const struct gale_word *word,
			 struct gale_file_name *name)
{
	if (!word->length)
		return gale_refuse(loader, &word->place, "the file's name is empty");
	name->place = word->place;
	name->path = gale_source_path(loader, word);
	return name->path;
}

/* Looks before opening, since opening a pipe would block. */
static int examine(struct gale_source *source)
{
	struct kstat status;
	struct path path;
	int code = kern_path(source->path, LOOKUP_FOLLOW, &path);

	if (code)
		return code;
	code = vfs_getattr(&path, &status, STATX_BASIC_STATS, AT_STATX_SYNC_AS_STAT);
	path_put(&path);
	if (code)
		return code;
	source->size = status.size;
	source->device = status.dev;
	source->inode = status.ino;
	return S_ISREG(status.mode) ? 0 : -EISDIR;
}

/*
 * data has room for one byte more than size. Not kernel_read_file(): security modules take what
 * that reads for code or policy, and warn or ask for a signature.
 */
static ssize_t read_file(const char *path, char *data, size_t size)
{
	struct file *file = filp_open(path, O_RDONLY | O_NONBLOCK, 0);
	loff_t position = 0;
	ssize_t result;

	if (IS_ERR(file))
		return PTR_ERR(file);
	do {
		result = kernel_read(file, data + position, size + 1 - position, &position);
	} while (result > 0 && position <= (loff_t)size);
	filp_close(file, NULL);
	if (result)
		return result < 0 ? result : -EFBIG;
	return position;
}

bool gale_source_read(struct gale_loader *loader, const struct gale_word *name,
		      struct gale_source *source)
{
	ssize_t result;
	void *data;

	source->path = gale_source_path(loader, name);
	if (!source->path)
		return false;
	if (loader->given.bytes)
		return gale_bundle_take(loader, name, source);
	result = examine(source);
	if (result)
		return refuse_file(loader, name, source->path, result);
	loader->bytes_read += max_t(size_t, source->size, LEAST_CHARGE);
	if (loader->bytes_read > GALE_CONFIG_MAX_MIB << 20)
		return gale_refuse(loader, &name->place,
				   "the configuration is over %u MiB, with all the files it reads",
				   GALE_CONFIG_MAX_MIB);
	data = gale_scratch(loader, source->size + 1);
	if (!data)
		return false;
	source->data = data;
	result = source->size ? read_file(source->path, data, source->size) : 0;
	if (result < 0)
		return refuse_file(loader, name, source->path, result);
	source->size = result;
	return gale_bundle_add(loader, source);
}
