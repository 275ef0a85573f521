// SPDX-License-Identifier: GPL-2.0
/* The lines of text that the live view and --once share. */
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "pooltop.h"

constexpr int NAME_ROOM = 12;	/* a narrow terminal loses columns to leave a name this much */

struct column {
	enum field field;
	int rank;	/* the highest is the first to be dropped */
};

struct layout {
	size_t count;
	const struct column *columns;
};

static const struct column pool_columns[] = {
	{ HELD, 0 }, { PEAK, 8 }, { IN_USE, 5 }, { WASTE, 4 }, { LIMIT, 6 }, { USE, 1 },
	{ RATE, 2 }, { ALLOCS, 7 }, { FAILURES, 3 }, { NAME, 0 },
};

static const struct column class_columns[] = {
	{ SIZE, 0 }, { HELD, 0 }, { LIVE, 1 }, { CACHED, 5 }, { FREE, 6 }, { RUNS, 8 },
	{ WASTE, 3 }, { PINNED, 4 }, { RATE, 2 }, { ALLOCS, 7 }, { NAME, 0 },
};

const struct layout pool_layout = { 10, pool_columns };
static const struct layout class_layout = { 10, class_columns };
static const struct layout cache_layout = { 11, class_columns };

/* Only a pool with a named cache spends room on names. */
const struct layout *layout_of_classes(const struct row *pool)
{
	for (size_t i = 0; i < pool->classes.count; i++)
		if (*pool->classes.rows[i].name)
			return &cache_layout;
	return &class_layout;
}

static char line[LINE_SIZE];

#define append(...) snprintf(strchr(line, '\0'), sizeof(line) - strlen(line), __VA_ARGS__)

/*
 * Writes \xNN for each byte that is not part of a visible character in this locale. That
 * covers control codes, broken UTF-8, and the marks that turn the direction of text.
 */
const char *printable(const char *text)
{
	static char safe[4 * NAME_MAX + 1];
	const char *end = text + strnlen(text, NAME_MAX);
	char *out = safe;

	while (text < end) {
		mbstate_t state = {};
		wchar_t wide;
		size_t length = mbrtowc(&wide, text, end - text, &state);

		if (length <= MB_LEN_MAX && wcwidth(wide) > 0 && wide != L'\\') {
			out = mempcpy(out, text, length);
			text += length;
		} else {
			out += sprintf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
	*out = '\0';
	return safe;
}

/*
 * At most six characters: 1023, 1.0K, 999.9M. Bytes go in steps of 1024, counts of 1000.
 * A count, and the size of a block, are exact while they fit.
 */
static void append_number(unsigned long long value, int unit, int width)
{
	const char *suffix = "KMGTPE";
	double step = unit == COUNT ? 1000 : 1024, scaled = value / step;

	if (value < (unit == BYTES ? 1024 : 1000000)) {
		append("%*llu", width, value);
		return;
	}
	for (; scaled >= 999.95; scaled /= step)
		suffix++;
	append("%*.1f%c", width ? width - 1 : 0, scaled, *suffix);
}

static void append_cell(const struct row *row, enum field field)
{
	const struct field_info *info = &fields[field];

	if (!row)
		append("%*s", info->width, info->title);
	else if (info->unit == TEXT)
		append("%*s", info->width, printable(row->name));
	else if (!row->known[field])
		append("%*s", info->width, info->unit == BLOCK ? "large" : "-");
	else if (info->unit == PERCENT)
		append("%*llu%%", info->width - 1, row->value[field]);
	else
		append_number(row->value[field], info->unit, info->width);
}

static int width_up_to_rank(const struct layout *layout, int rank)
{
	int width = -1;

	for (size_t i = 0; i < layout->count; i++) {
		enum field field = layout->columns[i].field;

		if (layout->columns[i].rank <= rank)
			width += 1 + (field == NAME ? NAME_ROOM : fields[field].width);
	}
	return width;
}

/* Formats @row, or the titles for nullptr, with as many columns as suit @width. */
const char *format_row(const struct layout *layout, const struct row *row, int width)
{
	int rank = layout->count;

	while (rank > 0 && width_up_to_rank(layout, rank) > width)
		rank--;

	*line = '\0';
	for (size_t i = 0; i < layout->count; i++) {
		enum field field = layout->columns[i].field;

		if (layout->columns[i].rank > rank || (field == NAME && row && !*row->name))
			continue;
		if (*line)
			append(" ");
		append_cell(row, field);
	}
	return line;
}

static void append_total(const struct table *pools, enum field field, const char *label)
{
	unsigned long long total = 0;

	for (size_t i = 0; i < pools->count; i++)
		total += pools->rows[i].value[field];
	append_number(total, fields[field].unit, 0);
	append(" %s", label);
}

const char *format_totals(const struct table *pools)
{
	*line = '\0';
	append("%zu pool%s: ", pools->count, pools->count == 1 ? "" : "s");
	append_total(pools, HELD, "held, ");
	append_total(pools, IN_USE, "in use, ");
	append_total(pools, WASTE, "waste, ");
	append_total(pools, FAILURES, "failed");
	return line;
}

/* What "stats" adds to a pool's row: overhead, callbacks, a soft limit, and causes of failure. */
const char *format_details(const struct row *pool)
{
	static const char prefix[] = "failures_";
	const char *separator = ": ";

	*line = '\0';
	append("%s", printable(pool->name));
	for (size_t i = 0; i < pool->stats.count; i++) {
		const struct row *stat = &pool->stats.rows[i];
		unsigned long long value = stat->value[VALUE];
		bool bytes = !strcmp(stat->name, "overhead") ||
			     (value && !strcmp(stat->name, "soft_limit"));
		bool cause = value && !strncmp(stat->name, prefix, strlen(prefix));

		if (!bytes && !cause && strcmp(stat->name, "reclaim_calls"))
			continue;
		append("%s%s ", separator, printable(stat->name));
		append_number(value, bytes ? BYTES : COUNT, 0);
		separator = ", ";
	}
	return line;
}
