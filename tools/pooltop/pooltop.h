/* SPDX-License-Identifier: GPL-2.0 */
#ifndef POOLTOP_H
#define POOLTOP_H

#include <limits.h>
#include <stddef.h>

/* Room for any line of a table: its numbers, and a file name with every byte escaped. */
constexpr int LINE_SIZE = 256 + 4 * NAME_MAX;

enum field {
	NAME, SIZE,
	HELD, PEAK, IN_USE, LIMIT, ALLOCS, FAILURES,
	LIVE, CACHED, FREE, RUNS, PINNED,
	WASTE, USE, RATE,	/* worked out here */
	VALUE,			/* of a line of "stats" */
	NR_FIELDS
};

struct field_info {
	const char *name;	/* in debugfs, in JSON and for --sort */
	const char *title;
	char key;		/* sorts by this field */
	enum { TEXT, BLOCK, BYTES, COUNT, PERCENT } unit;
	int width;
};

extern const struct field_info fields[NR_FIELDS];

struct table {
	struct row *rows;
	size_t count;
	double time;
};

/* A pool, a statistic, or a class. Only a class that is a named cache has a name. */
struct row {
	char name[NAME_MAX + 1];
	unsigned long long value[NR_FIELDS];
	bool known[NR_FIELDS];
	size_t place;			/* in its table, before any sorting */
	struct table classes, stats;	/* of a pool, after read_details() */
};

struct options {
	double delay;
	enum field sort;
	bool reverse;
	bool classes;
	char **pools;	/* the names to show, up to a nullptr; none means all */
};

/* debugfs.c */
int read_pools(struct table *pools, char **names);
int read_details(struct row *pool);
[[noreturn]] void explain_and_exit(int error);

/* table.c */
double now(void);
struct row *add_row(struct table *table);
struct row *find_row(const struct table *table, const char *name);
void set_value(struct row *row, enum field field, unsigned long long value);
void derive_fields(struct table *table);
void derive_rates(struct table *table, const struct table *earlier);
void sort_table(struct table *table, const struct options *options);
void free_table(struct table *table);
enum field field_for_key(int key);

/* format.c: each result lasts until the next call. */
struct layout;
extern const struct layout pool_layout;
const struct layout *layout_of_classes(const struct row *pool);
const char *printable(const char *text);
const char *format_row(const struct layout *layout, const struct row *row, int width);
const char *format_totals(const struct table *pools);
const char *format_details(const struct row *pool);

/* json.c */
void print_json(const struct table *pools);

/* screen.c */
void run_screen(struct options *options);

#endif
