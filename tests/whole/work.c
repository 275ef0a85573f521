// SPDX-License-Identifier: GPL-2.0
/*
 * The workloads of tests/whole/run, and their gauge. It runs in a guest.
 *
 *   work gauge LABEL	adds "LABEL NANOSECONDS KIB" to /tmp/gauge
 *   work VERB COUNT	runs a workload, which adds such lines as it goes
 */

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

constexpr int SAMPLES = 50;
constexpr char FIGURES[] = "/tmp/gauge";

/* The nth number after key in a file, from 0. */
static unsigned long long number_after(const char *path, const char *key, int nth)
{
	int fd = must(open(path, O_RDONLY));
	char text[4096], *at;

	text[must(read(fd, text, sizeof(text) - 1))] = '\0';
	close(fd);
	at = strstr(text, key);
	if (!at)
		errx(EXIT_FAILURE, "%s lacks %s", path, key);
	for (at += strlen(key); nth; nth--)
		strtoull(at, &at, 10);
	return strtoull(at, nullptr, 10);
}

static void gauge(const char *label)
{
	int fd = must(open("/proc/sys/vm/stat_refresh", O_WRONLY));
	unsigned long long busy, kib;

	/* It makes the counts of pages exact. It also sleeps, which books this task's time. */
	must(write(fd, "1", 1));
	close(fd);
	/* Slab alone would miss a pool's idle pages, which only KReclaimable counts. */
	kib = number_after("/proc/meminfo", "\nSUnreclaim:", 0) +
	      number_after("/proc/meminfo", "\nKReclaimable:", 0) +
	      number_after("/proc/meminfo", "\nPercpu:", 0) +
	      number_after("/proc/meminfo", "\nKernelStack:", 0);

	/* The time for which any task but the idle one has run. */
	busy = number_after("/proc/schedstat", "\ncpu0", 6);

	fd = must(open(FIGURES, O_WRONLY | O_CREAT | O_APPEND, 0600));
	must(dprintf(fd, "%s %llu %llu\n", label, busy, kib));
	close(fd);
}

void gauge_progress(unsigned int done, unsigned int total)
{
	if (done * SAMPLES / total != (done - 1) * SAMPLES / total)
		gauge("working");
}

static void rest(unsigned int seconds)
{
	while (seconds--) {
		sleep(1);
		gauge("resting");
	}
}

static const struct {
	const char *verb;
	void (*run)(unsigned int count);
} workloads[] = {
	{ "flows", send_flows },
	{ "create", create_files },
	{ "verify", verify_files },
	{ "delete", delete_files },
	{ "survivors", verify_survivors },
	{ "rest", rest },
};

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(EXIT_FAILURE, "usage: work gauge LABEL | work VERB COUNT");
	if (!strcmp(argv[1], "gauge")) {
		gauge(argv[2]);
		return 0;
	}
	for (size_t i = 0; i < sizeof(workloads) / sizeof(*workloads); i++) {
		if (!strcmp(argv[1], workloads[i].verb) && atoi(argv[2]) > 0) {
			workloads[i].run(atoi(argv[2]));
			return 0;
		}
	}
	errx(EXIT_FAILURE, "cannot %s %s", argv[1], argv[2]);
}
