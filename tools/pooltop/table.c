// SPDX-License-Identifier: GPL-2.0
/* Tables of pools and of classes: their fields, the figures worked out from them, sorting. */
#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "pooltop.h"

const struct field_info fields[NR_FIELDS] = {
	[NAME]		= { "name",	 "NAME",    'n', TEXT,	  0 },
	[SIZE]		= { "size",	 "SIZE",    's', BLOCK,	  6 },
	[HELD]		= { "held",	 "HELD",    'h', BYTES,	  6 },
	[PEAK]		= { "peak_held", "PEAK",    'p', BYTES,	  6 },
	[IN_USE]	= { "in_use",	 "IN-USE",  'i', BYTES,	  6 },
	[LIMIT]		= { "limit",	 "LIMIT",   'l', BYTES,	  6 },
	[ALLOCS]	= { "allocs",	 "ALLOCS",  'a', COUNT,	  6 },
	[FAILURES]	= { "failures",	 "FAILS",   'f', COUNT,	  6 },
	[LIVE]		= { "live",	 "LIVE",    'o', COUNT,	  6 },
	[CACHED]	= { "cached",	 "CACHED",  'c', COUNT,	  6 },
	[FREE]		= { "free",	 "FREE",    'e', COUNT,	  6 },
	[RUNS]		= { "runs",	 "RUNS",    'g', COUNT,	  6 },
	[PINNED]	= { "pinned",	 "PINNED",  'd', BYTES,	  6 },
	[WASTE]		= { "waste",	 "WASTE",   'w', BYTES,	  6 },
	[USE]		= { "use",	 "USE",	    'u', PERCENT, 5 },
	[RATE]		= { "rate",	 "ALLOC/S", 'r', COUNT,	  7 },
	[VALUE]		= { "value",	 "",	    0,	 COUNT,	  0 },
};

/* Returns NR_FIELDS for a key that sorts nothing. */
enum field field_for_key(int key)
{
	for (enum field field = 0; field < VALUE; field++)
		if (fields[field].key == key)
			return field;
	return NR_FIELDS;
}

double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

struct row *add_row(struct table *table)
{
	table->rows = reallocarray(table->rows, table->count + 1, sizeof(*table->rows));
	if (!table->rows)
		err(EXIT_FAILURE, "cannot hold the table");
	table->rows[table->count] = (struct row){ .place = table->count };
	return &table->rows[table->count++];
}

struct row *find_row(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table->count; i++)
		if (!strcmp(table->rows[i].name, name))
			return &table->rows[i];
	return nullptr;
}

void set_value(struct row *row, enum field field, unsigned long long value)
{
	row->value[field] = value;
	row->known[field] = true;
}

void derive_fields(struct table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		struct row *row = &table->rows[i];
		const unsigned long long *value = row->value;

		if (row->known[SIZE])
			set_value(row, IN_USE, value[LIVE] * value[SIZE]);
		/* On a busy pool the two counts are taken moments apart. */
		if (row->known[IN_USE])
			set_value(row, WASTE,
				  value[HELD] > value[IN_USE] ? value[HELD] - value[IN_USE] : 0);
		if (value[LIMIT])
			set_value(row, USE, value[HELD] * 100 / value[LIMIT]);
		else
			row->known[LIMIT] = false;
	}
}

static bool are_alike(const struct row *a, const struct row *b)
{
	return a->value[SIZE] == b->value[SIZE] && !strcmp(a->name, b->name);
}

/* Counts the rows like @row that were read before @place. */
static size_t count_alike(const struct table *table, const struct row *row, size_t place)
{
	size_t count = 0;

	for (size_t i = 0; i < table->count; i++)
		count += table->rows[i].place < place && are_alike(&table->rows[i], row);
	return count;
}

/* Caches may share a name and a size. Their order tells them apart, until one comes or goes. */
static const struct row *find_earlier(const struct table *table, const struct row *row,
				      const struct table *earlier)
{
	size_t rank = count_alike(table, row, row->place);

	if (count_alike(table, row, SIZE_MAX) != count_alike(earlier, row, SIZE_MAX))
		return nullptr;
	for (size_t i = 0; i < earlier->count; i++) {
		const struct row *old = &earlier->rows[i];

		if (are_alike(old, row) && count_alike(earlier, row, old->place) == rank)
			return old;
	}
	return nullptr;
}

void derive_rates(struct table *table, const struct table *earlier)
{
	double seconds = table->time - earlier->time;

	for (size_t i = 0; i < table->count; i++) {
		struct row *row = &table->rows[i];
		const struct row *old = find_earlier(table, row, earlier);

		/* A count that fell belongs to a new pool or cache with an old name. */
		if (!old || old->value[ALLOCS] > row->value[ALLOCS] || seconds <= 0)
			continue;
		set_value(row, RATE, (row->value[ALLOCS] - old->value[ALLOCS]) / seconds + 0.5);
		derive_rates(&row->classes, &old->classes);
	}
}

static int compare(unsigned long long a, unsigned long long b)
{
	return (a > b) - (a < b);
}

/* The class "large" has no size, and comes last. */
static int compare_sizes(const struct row *a, const struct row *b)
{
	return compare(b->known[SIZE], a->known[SIZE]) ?: compare(a->value[SIZE], b->value[SIZE]);
}

/* In natural order, and then the size classes, which have none. */
static int compare_names(const struct row *a, const struct row *b)
{
	return compare(!*a->name, !*b->name) ?: strverscmp(a->name, b->name);
}

/* The largest number or the smallest size first. Ties go by name, and then by size. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct options *options = context;
	const struct row *a = options->reverse ? right : left, *b = options->reverse ? left : right;
	enum field field = options->sort;
	int order = field == SIZE ? compare_sizes(a, b) : compare(b->value[field], a->value[field]);

	return order ?: compare_names(a, b) ?: compare_sizes(a, b) ?: compare(a->place, b->place);
}

void sort_table(struct table *table, const struct options *options)
{
	if (table->count)
		qsort_r(table->rows, table->count, sizeof(*table->rows), compare_rows,
			(void *)options);
}

void free_table(struct table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		free_table(&table->rows[i].classes);
		free_table(&table->rows[i].stats);
	}
	free(table->rows);
	*table = (struct table){};
}
