// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the allocator's files in debugfs, and says why when it cannot. pool_alloc.ko has the folder
 * pool_alloc. A copy that is embedded in MODULE has pool_alloc_MODULE, and we call its pools
 * MODULE/POOL.
 */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pooltop.h"

constexpr int MAX_COLUMNS = 64;
constexpr char EMBEDDED[] = "pool_alloc_";

/* Returns where debugfs is mounted, or nullptr. */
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
	return *path ? path : nullptr;
}

static bool is_loaded(void)
{
	glob_t found;
	bool loaded = !glob("/sys/kernel/pool_alloc*", 0, nullptr, &found);

	globfree(&found);
	return loaded || !access("/sys/module/pool_alloc", F_OK);
}

[[noreturn]] void explain_and_exit(int error)
{
	if (!is_loaded())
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
	return strtok_r(nullptr, "\n ", line);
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

/*
 * Adds the rows of a pool's file to @table, or with "." or "MODULE/." for @pool, of the allocator's
 * own. Returns 0 or a negative errno. "stats" alone has no header.
 */
static int read_table(struct table *table, const char *pool, const char *name)
{
	enum field columns[MAX_COLUMNS] = { NAME, VALUE };
	size_t count = strcmp(name, "stats") ? 0 : 2, size = 0;
	char path[PATH_MAX], *line = nullptr;
	int error = 0;
	FILE *file;

	if (!find_debugfs())
		return -ENOENT;
	if (snprintf(path, sizeof(path), "%s/%s%s/%s", find_debugfs(),
		     strchr(pool, '/') ? EMBEDDED : "pool_alloc/", pool, name) >= (int)sizeof(path))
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

/* A name with no module in it stands for that pool in any. */
static bool is_called(const struct row *pool, const char *name)
{
	const char *slash = strchr(pool->name, '/');

	return !strcmp(pool->name, name) || (slash && !strcmp(slash + 1, name));
}

static bool is_wanted(const struct row *pool, char **names)
{
	for (char **wanted = names; *wanted; wanted++)
		if (is_called(pool, *wanted))
			return true;
	return !*names;
}

/* Adds the pools of the copy that is embedded in @module, or of pool_alloc.ko if that is "". */
static int read_copy(struct table *pools, const char *module)
{
	const char *slash = *module ? "/" : "";
	char folder[NAME_MAX + sizeof("/.")];
	struct table own = {};
	int error;

	snprintf(folder, sizeof(folder), "%s%s.", module, slash);
	error = read_table(&own, folder, "pools");
	for (size_t i = 0; i < own.count; i++) {
		struct row *row = add_row(pools);

		/* The kernel's limits on both names are lower. */
		snprintf(row->name, sizeof(row->name), "%.100s%s%.100s", module, slash,
			 own.rows[i].name);
		memcpy(row->value, own.rows[i].value, sizeof(row->value));
		memcpy(row->known, own.rows[i].known, sizeof(row->known));
	}
	free_table(&own);
	return error;
}

/* Returns -ENOENT if no copy is loaded. One that goes while we read is no error. */
static int read_copies(struct table *pools)
{
	DIR *debugfs = find_debugfs() ? opendir(find_debugfs()) : nullptr;
	struct dirent *entry;
	int result, error;

	if (!debugfs)
		return find_debugfs() ? -errno : -ENOENT;
	pools->time = now();
	result = read_copy(pools, "");
	while ((!result || result == -ENOENT) && (entry = readdir(debugfs))) {
		if (strncmp(entry->d_name, EMBEDDED, strlen(EMBEDDED)))
			continue;
		error = read_copy(pools, entry->d_name + strlen(EMBEDDED));
		if (error != -ENOENT && error != -ENOTDIR && error != -EIO)
			result = error;
	}
	closedir(debugfs);
	if (result)
		free_table(pools);
	return result;
}

/* Reads the pools in @names, or all when that list is empty. Returns 0 or a negative errno. */
int read_pools(struct table *pools, char **names)
{
	size_t kept = 0;
	int error;

	*pools = (struct table){};
	error = read_copies(pools);
	if (error)
		return error;
	for (size_t i = 0; i < pools->count; i++)
		if (is_wanted(&pools->rows[i], names))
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
