// SPDX-License-Identifier: GPL-2.0
/* --json: every figure, exact, in plain ASCII. */
#include <err.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "pooltop.h"

static void set(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value))
		errx(EXIT_FAILURE, "cannot add \"%s\" to the JSON", printable(key));
}

static json_t *number(const struct row *row, enum field field)
{
	unsigned long long value = row->value[field];

	if (!row->known[field])
		return json_null();
	return value > LLONG_MAX ? json_real(value) : json_integer(value);
}

/* Adds the fields in @list, which ends with NR_FIELDS. */
static void set_fields(json_t *object, const struct row *row, const enum field *list)
{
	for (; *list != NR_FIELDS; list++)
		set(object, fields[*list].name, number(row, *list));
}

static void set_name(json_t *object, const struct row *row)
{
	/* A JSON string cannot hold a name that is not UTF-8. */
	json_t *name = json_string(row->name);

	set(object, "name", name ? name : json_string(printable(row->name)));
	set(object, "name_escaped", json_boolean(!name));
}

/* Of the rows that have a name, or of those that have none. */
static json_t *array_of(const struct table *table, bool named,
			json_t *(*convert)(const struct row *))
{
	json_t *array = json_array();

	for (size_t i = 0; i < table->count; i++)
		if (!!*table->rows[i].name == named &&
		    json_array_append_new(array, convert(&table->rows[i])))
			errx(EXIT_FAILURE, "cannot hold the JSON");
	return array;
}

static json_t *class_object(const struct row *class)
{
	static const enum field list[] = {
		SIZE, HELD, LIVE, CACHED, FREE, RUNS, WASTE, PINNED, RATE, ALLOCS, NR_FIELDS
	};
	json_t *object = json_object();

	if (*class->name)
		set_name(object, class);
	set_fields(object, class, list);
	return object;
}

static json_t *pool_object(const struct row *pool)
{
	static const enum field list[] = {
		HELD, PEAK, IN_USE, WASTE, LIMIT, USE, RATE, ALLOCS, FAILURES, NR_FIELDS
	};
	json_t *object = json_object();

	set_name(object, pool);
	set_fields(object, pool, list);
	for (size_t i = 0; i < pool->stats.count; i++) {
		const struct row *stat = &pool->stats.rows[i];

		if (!json_object_get(object, stat->name))
			set(object, stat->name, number(stat, VALUE));
	}
	set(object, "classes", array_of(&pool->classes, false, class_object));
	set(object, "caches", array_of(&pool->classes, true, class_object));
	return object;
}

void print_json(const struct table *pools)
{
	json_t *top = json_object();

	set(top, "pools", array_of(pools, true, pool_object));
	if (json_dumpf(top, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII))
		err(EXIT_FAILURE, "cannot write the output");
	putchar('\n');
	json_decref(top);
}
