// SPDX-License-Identifier: GPL-2.0
/* The live view: the pools above, and the chosen pool's classes and named caches below. */
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ttydefaults.h>
#include <unistd.h>
#include <wchar.h>

#include "pooltop.h"

constexpr int HELP_LINES = 5;	/* a shorter terminal has no line of help */
constexpr int SPLIT_LINES = 10;	/* a shorter terminal shows one pane at a time */
constexpr int CLASS_LINES = 3;	/* above the first class: a gap, the details, the titles */

struct pane {
	int cursor;
	int first;	/* the row at its top */
	int height;	/* in rows, as last drawn */
};

struct view {
	struct options *options;
	struct table pools;
	char chosen[NAME_MAX + 1];	/* the cursor stays with this pool as the order changes */
	struct pane pool_pane, class_pane;
	bool in_classes;
};

static int clamp(int value, int low, int high)
{
	return MAX(low, MIN(value, high));
}

/* Cuts @text at the right edge, where curses would wrap it. */
static void draw_line(int y, attr_t attributes, const char *text)
{
	wchar_t wide[LINE_SIZE];
	size_t length = mbstowcs(wide, text, LINE_SIZE), fits = 0;
	int room = COLS;

	if (length > LINE_SIZE)
		return;
	while (fits < length && (room -= wcwidth(wide[fits])) >= 0)
		fits++;
	mvaddnwstr(y, 0, wide, fits);
	if (fits < length)
		mvaddch(y, COLS - 1, '>');
	mvchgat(y, 0, -1, attributes, 0, nullptr);
}

/* Draws titles at line @y, and the rows around the cursor below them. */
static void draw_pane(struct pane *pane, int y, const struct table *table,
		      const struct layout *layout, attr_t cursor)
{
	int count = table->count;

	pane->cursor = clamp(pane->cursor, 0, count - 1);
	pane->first = clamp(pane->first, pane->cursor - pane->height + 1, pane->cursor);
	pane->first = clamp(pane->first, 0, count - pane->height);

	draw_line(y, A_REVERSE, format_row(layout, nullptr, COLS));
	for (int i = pane->first; i < MIN(count, pane->first + pane->height); i++)
		draw_line(++y, i == pane->cursor ? cursor : A_NORMAL,
			  format_row(layout, &table->rows[i], COLS));
}

/* Chooses the pool of that name, or whichever is under the cursor once it has gone. */
static struct row *choose_pool(struct view *view)
{
	struct row *pool = find_row(&view->pools, view->chosen);
	int count = view->pools.count;

	if (!count)
		return nullptr;
	if (!pool)
		pool = &view->pools.rows[clamp(view->pool_pane.cursor, 0, count - 1)];
	view->pool_pane.cursor = pool - view->pools.rows;
	strcpy(view->chosen, pool->name);
	/* A pool that has just gone shows no classes, until the next sample drops it. */
	read_details(pool);
	return pool;
}

static void draw_help(const struct view *view, int y)
{
	char text[LINE_SIZE];

	snprintf(text, sizeof(text), "q quit | by %s%s | sort: %s, R reverse | Tab: %s",
		 view->options->reverse ? "-" : "", fields[view->options->sort].name,
		 view->in_classes ? "s h o c e g w d r a n" : "h p i w l u r a f n",
		 view->in_classes ? "pools" : "classes");
	draw_line(y, A_DIM, text);
}

static void draw(struct view *view)
{
	const attr_t focus = A_BOLD | A_UNDERLINE;
	int y = 1, bottom = LINES;
	bool split = bottom >= SPLIT_LINES;
	struct row *pool;

	sort_table(&view->pools, view->options);
	pool = choose_pool(view);
	erase();
	draw_line(0, A_NORMAL, format_totals(&view->pools));
	if (bottom >= HELP_LINES)
		draw_help(view, --bottom);

	if (split || !view->in_classes || !pool) {
		int room = bottom - y - 1;

		if (split)
			room = MIN((room - CLASS_LINES) / 2, (int)view->pools.count);
		view->pool_pane.height = MAX(room, 1);
		draw_pane(&view->pool_pane, y, &view->pools, &pool_layout,
			  view->in_classes ? A_BOLD : focus);
		y += view->pool_pane.height + 2;
	}
	if (pool && (split || view->in_classes)) {
		sort_table(&pool->classes, view->options);
		draw_line(y++, A_BOLD, format_details(pool));
		view->class_pane.height = MAX(bottom - y - 1, 1);
		draw_pane(&view->class_pane, y, &pool->classes, layout_of_classes(pool),
			  view->in_classes ? focus : A_NORMAL);
	}
	refresh();
}

static int rows_to_move(int key, int page)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -page;
	case KEY_NPAGE:
		return page;
	case KEY_HOME:
		return INT_MIN / 2;
	case KEY_END:
		return INT_MAX / 2;
	}
	return 0;
}

static void move_cursor(struct view *view, int rows)
{
	if (view->in_classes) {
		view->class_pane.cursor += rows;
		return;
	}
	view->pool_pane.cursor += rows;
	view->class_pane.cursor = 0;
	*view->chosen = '\0';
}

static void handle_key(struct view *view, int key)
{
	const struct pane *pane = view->in_classes ? &view->class_pane : &view->pool_pane;
	int rows = rows_to_move(key, pane->height);
	enum field field = field_for_key(key);

	if (rows) {
		move_cursor(view, rows);
	} else if (field != NR_FIELDS) {
		view->options->sort = field;
		move_cursor(view, -pane->cursor);
	} else if (key == 'R') {
		view->options->reverse = !view->options->reverse;
		move_cursor(view, -pane->cursor);
	} else if (key == '\t') {
		view->in_classes = !view->in_classes;
	} else if (key == CTRL('l')) {
		clear();
	}
}

static void sample(struct view *view)
{
	struct table pools;
	struct row *pool;
	int error = read_pools(&pools, view->options->pools);

	if (error) {
		if (stdscr)
			endwin();
		explain_and_exit(error);
	}
	pool = find_row(&pools, view->chosen);
	if (pool)
		read_details(pool);
	derive_rates(&pools, &view->pools);
	free_table(&view->pools);
	view->pools = pools;
}

static bool hung_up(void)
{
	/* With no events asked for, only a hang-up or an error counts. */
	struct pollfd ends[] = { { .fd = STDIN_FILENO }, { .fd = STDOUT_FILENO } };

	return poll(ends, 2, 0) > 0;
}

/*
 * Returns ERR when the time is up. So does getch(), at once, when it cannot read, and no
 * SIGHUP need come with that. Curses does not report a failed write at all.
 */
static int wait_for_key(double due)
{
	int key;

	timeout(MAX(0, (due - now()) * 1000 + 1));
	errno = 0;
	key = getch();
	if ((key == ERR && errno && errno != EINTR && errno != EAGAIN) || hung_up()) {
		endwin();
		errx(EXIT_FAILURE, "the terminal has gone");
	}
	return key;
}

void run_screen(struct options *options)
{
	struct view view = { .options = options };
	double due;
	int key;

	sample(&view);
	initscr();
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);

	due = now() + options->delay;
	do {
		draw(&view);
		key = wait_for_key(due);
		handle_key(&view, key);
		if (key == ' ' || now() >= due) {
			sample(&view);
			due = now() + options->delay;
		}
	} while (key != 'q' && key != 'Q');

	endwin();
	free_table(&view.pools);
}
