// SPDX-License-Identifier: GPL-2.0
/* Reads the module's files in debugfs, and says why when it cannot. */
#include <err.h>
#include <errno.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pooltop.h"

#define MAX_COLUMNS 64

/* Returns where debugfs is mounted, or NULL. */
static const char *find_debugfs(void)
{
	static char path[PATH_MAX];
	struct mntent *mount;
	FILE *mounts;

	if (*path)
		return path;
	mounts = setmntent("/proc/mounts", "r");
	if (!mounts)
		err(EXIT_FAILURE, "/proc/mounts");
	while (!*path && (mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "debugfs"))
			snprintf(path, sizeof(path), "%s", mount->mnt_dir);
	endmntent(mounts);
	return *path ? path : NULL;
}

void explain_and_exit(int error)
{
	if (access("/sys/module/pool_alloc", F_OK))
		errx(EXIT_FAILURE, "the pool_alloc module is not loaded; try: modprobe pool_alloc");
	if (!find_debugfs())
		errx(EXIT_FAILURE,
		     "debugfs is not mounted; try: mount -t debugfs none /sys/kernel/debug");
	if (error == -EACCES)
		errx(EXIT_FAILURE, "only root may read the pools; try: sudo pooltop");
	errx(EXIT_FAILURE, "cannot read %s/pool_alloc: %s", find_debugfs(), strerror(-error));
}

/* A name may hold any byte but ASCII white space, so the locale has no say here. */
static char *next_word(char **line)
{
	return strtok_r(NULL, "\n ", line);
}

/* A column that this version does not know becomes NR_FIELDS. */
static size_t parse_header(char *line, enum field *columns)
{
	size_t count = 0;

	for (char *word; count < MAX_COLUMNS && (word = next_word(&line)); count++) {
		columns[count] = 0;
		while (columns[count] < NR_FIELDS && strcmp(fields[columns[count]].name, word))
			columns[count]++;
	}
	return count;
}

static int parse_row(char *line, const enum field *columns, size_t count, struct row *row)
{
	for (size_t i = 0; i < count; i++) {
		char *word = next_word(&line), *end;
		enum field field = columns[i];
		unsigned long long value;

		if (!word)
			return -EBADMSG;
		if (field == NR_FIELDS)
			continue;
		value = strtoull(word, &end, 10);
		if (field == NAME)
			snprintf(row->name, sizeof(row->name), "%s", word);
		else if (!*end)
			set_value(row, field, value);
	}
	return 0;
}

/* Adds a file's rows to @table. Returns 0 or a negative errno. "stats" alone has no header. */
static int read_table(struct table *table, const char *folder, const char *name)
{
	enum field columns[MAX_COLUMNS] = { NAME, VALUE };
	size_t count = strcmp(name, "stats") ? 0 : 2, size = 0;
	char path[PATH_MAX], *line = NULL;
	int error = 0;
	FILE *file;

	if (!find_debugfs())
		return -ENOENT;
	if (snprintf(path, sizeof(path), "%s/pool_alloc/%s/%s", find_debugfs(), folder, name) >=
	    (int)sizeof(path))
		return -ENAMETOOLONG;
	file = fopen(path, "r");
	if (!file)
		return -errno;

	table->time = now();
	while (!error && getline(&line, &size, file) > 0) {
		if (count)
			error = parse_row(line, columns, count, add_row(table));
		else
			count = parse_header(line, columns);
	}
	if (ferror(file))
		error = -errno;
	free(line);
	fclose(file);

	if (error)
		free_table(table);
	derive_fields(table);
	return error;
}

static bool is_wanted(const char *name, char **names)
{
	for (char **wanted = names; *wanted; wanted++)
		if (!strcmp(*wanted, name))
			return true;
	return !*names;
}

/* Reads the pools in @names, or all when that list is empty. Returns 0 or a negative errno. */
int read_pools(struct table *pools, char **names)
{
	size_t kept = 0;
	int error;

	*pools = (struct table){};
	error = read_table(pools, ".", "pools");
	if (error)
		return error;
	for (size_t i = 0; i < pools->count; i++)
		if (is_wanted(pools->rows[i].name, names))
			pools->rows[kept++] = pools->rows[i];
	pools->count = kept;
	return 0;
}

/* Returns 0, -ENOENT when the pool has been destroyed, or another errno. */
int read_details(struct row *pool)
{
	int error;

	if (pool->stats.count)
		return 0;
	free_table(&pool->classes);
	error = read_table(&pool->classes, pool->name, "classes");
	if (!error)
		error = read_table(&pool->classes, pool->name, "caches");
	/* An older module has no such file. If it is the pool that has gone, so has "stats". */
	if (!error || error == -ENOENT)
		error = read_table(&pool->stats, pool->name, "stats");
	/* debugfs gives EIO for a file that was removed while open. */
	return error == -EIO ? -ENOENT : error;
}
