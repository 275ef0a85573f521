// SPDX-License-Identifier: GPL-2.0
/* pooltop shows pool_alloc's pools as they work. Here: its options, and the one-off reports. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <locale.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "pooltop.h"

constexpr int EXIT_USAGE = 2;
constexpr double MIN_DELAY = 0.1;
constexpr int MAX_DELAY = 86400;

enum mode { LIVE_VIEW, ONCE, JSON };

[[noreturn]] static void flush_and_exit(void)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	exit(EXIT_SUCCESS);
}

static void print_help(void)
{
	puts("usage: pooltop [OPTION...] [POOL...]\n"
	     "Shows the pools of pool_alloc, their size classes and named caches.\n\n"
	     "  -d, --delay SECONDS  time between samples (default: 1); with 0, --once and\n"
	     "                       --json print at once and give no rates\n"
	     "  -s, --sort KEY       sort by KEY, as a letter or a word (default: held)\n"
	     "  -r, --reverse        reverse the order\n"
	     "  -o, --once           print the table once; the default without a terminal\n"
	     "  -c, --classes        like --once, with each pool's classes and caches\n"
	     "  -j, --json           print everything once, as JSON\n"
	     "  -h, --help           print this\n"
	     "  -V, --version        print the version\n\n"
	     "Sort keys:");
	for (enum field field = 0; field < VALUE; field++)
		printf("  %c %-*s%s", fields[field].key, field % 4 == 3 ? 0 : 12,
		       fields[field].name, field % 4 == 3 ? "\n" : "");
}

static enum field parse_sort(const char *word)
{
	enum field field = field_for_key(tolower((unsigned char)*word));

	if (field != NR_FIELDS && !word[1])
		return field;
	for (field = 0; field < VALUE; field++)
		if (!strcasecmp(word, fields[field].name) || !strcasecmp(word, fields[field].title))
			return field;
	errx(EXIT_USAGE, "cannot sort by '%s'; --help lists the keys", printable(word));
}

static double parse_delay(const char *word)
{
	char *end;
	double delay = strtod(word, &end);

	if (end == word || *end || !(delay == 0 || (delay >= MIN_DELAY && delay <= MAX_DELAY)))
		errx(EXIT_USAGE, "the delay must be 0, or %g to %d seconds, not '%s'", MIN_DELAY,
		     MAX_DELAY, printable(word));
	return delay;
}

static enum mode parse_options(int argc, char **argv, struct options *options)
{
	static const struct option names[] = {
		{ "delay",	required_argument,	nullptr, 'd' },
		{ "sort",	required_argument,	nullptr, 's' },
		{ "reverse",	no_argument,		nullptr, 'r' },
		{ "once",	no_argument,		nullptr, 'o' },
		{ "classes",	no_argument,		nullptr, 'c' },
		{ "json",	no_argument,		nullptr, 'j' },
		{ "help",	no_argument,		nullptr, 'h' },
		{ "version",	no_argument,		nullptr, 'V' },
		{}
	};
	bool json = false, once = !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
	int option;

	while ((option = getopt_long(argc, argv, "d:s:rocjhV", names, nullptr)) != -1) {
		switch (option) {
		case 'd':
			options->delay = parse_delay(optarg);
			break;
		case 's':
			options->sort = parse_sort(optarg);
			break;
		case 'r':
			options->reverse = true;
			break;
		case 'c':
			options->classes = true;
			break;
		case 'o':
			once = true;
			break;
		case 'j':
			json = true;
			break;
		case 'h':
			print_help();
			flush_and_exit();
		case 'V':
			puts("pooltop " VERSION);
			flush_and_exit();
		default:
			errx(EXIT_USAGE, "--help lists the options");
		}
	}
	options->pools = argv + optind;
	if (json)
		return JSON;
	return once || options->classes ? ONCE : LIVE_VIEW;
}

/* Leaves out the pools that are destroyed while it reads. */
static void take_sample(struct table *pools, const struct options *options)
{
	int error = read_pools(pools, options->pools);

	if (error)
		explain_and_exit(error);
	for (size_t i = 0; options->classes && i < pools->count;) {
		error = read_details(&pools->rows[i]);
		if (error == -ENOENT) {
			free_table(&pools->rows[i].classes);
			pools->rows[i] = pools->rows[--pools->count];
		} else if (error) {
			explain_and_exit(error);
		} else {
			i++;
		}
	}
}

static void check_names(const struct options *options)
{
	for (char **name = options->pools; *name; name++) {
		char *alone[2] = { *name, nullptr };
		struct table pools;
		int error = read_pools(&pools, alone);

		if (error)
			explain_and_exit(error);
		if (!pools.count)
			errx(EXIT_FAILURE, "no pool is called '%s'", printable(*name));
		free_table(&pools);
	}
}

static void measure(struct table *pools, const struct options *options)
{
	struct table earlier = {};

	if (options->delay) {
		take_sample(&earlier, options);
		poll(nullptr, 0, options->delay * 1000);
	}
	take_sample(pools, options);
	derive_rates(pools, &earlier);
	free_table(&earlier);

	sort_table(pools, options);
	for (size_t i = 0; i < pools->count; i++)
		sort_table(&pools->rows[i].classes, options);
}

static void print_table(const struct table *table, const struct layout *layout)
{
	puts(format_row(layout, nullptr, INT_MAX));
	for (size_t i = 0; i < table->count; i++)
		puts(format_row(layout, &table->rows[i], INT_MAX));
}

static void print_text(const struct table *pools, const struct options *options)
{
	puts(format_totals(pools));
	print_table(pools, &pool_layout);
	for (size_t i = 0; options->classes && i < pools->count; i++) {
		printf("\n%s\n", format_details(&pools->rows[i]));
		print_table(&pools->rows[i].classes, layout_of_classes(&pools->rows[i]));
	}
}

int main(int argc, char **argv)
{
	struct options options = { .delay = 1, .sort = HELD };
	enum mode mode = parse_options(argc, argv, &options);
	struct table pools;

	/* JSON is the same in every locale, and always has the classes. */
	if (mode == JSON)
		options.classes = true;
	else
		setlocale(LC_CTYPE, "");
	if (mode == LIVE_VIEW && !options.delay)
		errx(EXIT_USAGE, "the live view needs a delay of at least %g seconds", MIN_DELAY);
	if (*options.pools)
		check_names(&options);

	if (mode == LIVE_VIEW) {
		run_screen(&options);
		return EXIT_SUCCESS;
	}

	measure(&pools, &options);
	if (mode == JSON)
		print_json(&pools);
	else
		print_text(&pools, &options);
	free_table(&pools);
	flush_and_exit();
}
