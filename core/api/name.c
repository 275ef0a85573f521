// SPDX-License-Identifier: GPL-2.0
/* The names of pools and named caches. Each becomes a file's name, or a word in a table. */

#include "pool.h"

static const char *name_fault(const char *name)
{
	const unsigned char *c;

	if (!name || !*name)
		return "is empty";
	if (strnlen(name, POOL_NAME_MAX + 1) > POOL_NAME_MAX)
		return "is over " __stringify(POOL_NAME_MAX) " bytes";
	if (!strcmp(name, ".") || !strcmp(name, ".."))
		return "is a dot or two";
	/* Not isspace() or iscntrl(), which take some bytes of UTF-8 text for Latin-1. */
	for (c = name; *c; c++) {
		if (*c == '/')
			return "has a slash";
		if (*c <= ' ' || *c == 0x7f || (*c == 0xc2 && c[1] >= 0x80 && c[1] <= 0xa0))
			return "has white space or a control character";
	}
	return NULL;
}

/* Logs why a @kind of thing cannot have this @name. @within is its pool's name, or NULL. */
bool pool_name_is_valid(const char *name, const char *within, const char *kind)
{
	const char *fault = name_fault(name);

	if (fault)
		pr_err("%s%scannot create a %s: the name \"%*pE\" %s\n", within ?: "",
		       within ? ": " : "", kind, name ? (int)strnlen(name, POOL_NAME_MAX) : 0,
		       name ?: "", fault);
	return !fault;
}
