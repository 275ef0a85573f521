// SPDX-License-Identifier: GPL-2.0
/* Files under /mnt. A file's number seeds its size, its bytes, its attribute and its fate. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "work.h"

constexpr int FOLDERS = 32;
constexpr int MAX_SIZE = 8192;
/* Some attributes fit in the inode, and some need a block. */
constexpr int MAX_ATTRIBUTE = 400;
constexpr char ATTRIBUTE[] = "user.work";

struct file {
	char first_path[32];
	char path[32];
	size_t size;
	size_t attribute_size;
	const char *bytes;
	bool survives;
};

static struct file describe(unsigned int number)
{
	static char noise[2 * MAX_SIZE];
	static bool filled;
	unsigned int seed = number * 2654435761U;
	struct file file;

	for (size_t i = 0; !filled && i < sizeof(noise); i++)
		noise[i] = random();
	filled = true;

	sprintf(file.first_path, "/mnt/%d/file-%u", rand_r(&seed) % FOLDERS, number);
	if (rand_r(&seed) % 4)
		memcpy(file.path, file.first_path, sizeof(file.path));
	else
		sprintf(file.path, "/mnt/%d/moved-%u", rand_r(&seed) % FOLDERS, number);
	file.size = rand_r(&seed) % MAX_SIZE;
	file.attribute_size = 1 + rand_r(&seed) % MAX_ATTRIBUTE;
	file.bytes = noise + rand_r(&seed) % MAX_SIZE;
	file.survives = rand_r(&seed) % 50 == 0;
	return file;
}

static void create(const struct file *file)
{
	int fd = must(open(file->first_path, O_WRONLY | O_CREAT | O_EXCL, 0600));

	must(write(fd, file->bytes, file->size));
	must(fsetxattr(fd, ATTRIBUTE, file->bytes, file->attribute_size, XATTR_CREATE));
	must(close(fd));
	if (strcmp(file->first_path, file->path))
		must(rename(file->first_path, file->path));
}

static void verify(const struct file *file)
{
	int fd = must(open(file->path, O_RDONLY));
	char got[MAX_SIZE];

	if ((size_t)must(read(fd, got, sizeof(got))) != file->size ||
	    memcmp(got, file->bytes, file->size))
		errx(EXIT_FAILURE, "%s has the wrong contents", file->path);
	if ((size_t)must(fgetxattr(fd, ATTRIBUTE, got, sizeof(got))) != file->attribute_size ||
	    memcmp(got, file->bytes, file->attribute_size))
		errx(EXIT_FAILURE, "%s has the wrong attribute", file->path);
	close(fd);
}

static void unlink_file(const struct file *file)
{
	if (!file->survives)
		must(unlink(file->path));
}

static void verify_fate(const struct file *file)
{
	if (file->survives)
		verify(file);
	else if (!access(file->path, F_OK) || errno != ENOENT)
		errx(EXIT_FAILURE, "%s is not gone", file->path);
}

static void visit_files(unsigned int count, void (*action)(const struct file *file))
{
	for (unsigned int i = 0; i < count; i++) {
		struct file file = describe(i);

		action(&file);
		gauge_progress(i + 1, count);
	}
}

void create_files(unsigned int count)
{
	char path[32];

	for (int i = 0; i < FOLDERS; i++) {
		sprintf(path, "/mnt/%d", i);
		must(mkdir(path, 0700));
	}
	visit_files(count, create);
}

void verify_files(unsigned int count)
{
	visit_files(count, verify);
}

void delete_files(unsigned int count)
{
	visit_files(count, unlink_file);
}

void verify_survivors(unsigned int count)
{
	visit_files(count, verify_fate);
}
