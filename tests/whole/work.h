/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WORK_H
#define WORK_H

#include <err.h>
#include <stdlib.h>

/* The result of a system call that has to succeed. */
#define must(call) checked(call, #call)

static inline long checked(long result, const char *call)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", call);
	return result;
}

void gauge_progress(unsigned int done, unsigned int total);

void send_flows(unsigned int clients);
void create_files(unsigned int count);
void verify_files(unsigned int count);
void delete_files(unsigned int count);
void verify_survivors(unsigned int count);

#endif
