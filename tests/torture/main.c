// SPDX-License-Identifier: GPL-2.0
/* The director: loading the module runs rounds of torture, and sets "passed". */
#include "torture.h"

#include <linux/delay.h>
#include <linux/module.h>

/* How long a slow machine may run over, until every actor has done all of its work. */
#define OVERTIME (240 * HZ)

unsigned long long torture_seed;
module_param_named(seed, torture_seed, ullong, 0444);
MODULE_PARM_DESC(seed, "Seeds every actor's choices; timing still varies");

static unsigned int duration = 15;
module_param(duration, uint, 0444);
MODULE_PARM_DESC(duration, "Seconds to run for");

static unsigned int round_ms = 600;
module_param(round_ms, uint, 0444);
MODULE_PARM_DESC(round_ms, "Mean milliseconds between quiet points");

unsigned int torture_gap_us = 100;
module_param_named(gap_us, torture_gap_us, uint, 0444);
MODULE_PARM_DESC(gap_us, "Least microseconds between two interrupts of one kind on a CPU");

unsigned int torture_nap_ms;
module_param_named(nap_ms, torture_nap_ms, uint, 0444);
MODULE_PARM_DESC(nap_ms, "Tasks rest for up to this long after each tick of work");

static bool passed;
module_param(passed, bool, 0444);
MODULE_PARM_DESC(passed, "The verdict");

/* Only some rounds free through RCU: the audit after them has to wait for it. */
bool torture_rcu_round;

atomic_t check_failures;

static bool everyone_worked(bool complain)
{
	struct actor *actor;
	u64 evictions = 0;

	for_each_actor(actor) {
		if (actor->role == ROLE_CALLBACK) {
			evictions += actor->steps;
		} else if (!actor->steps) {
			if (complain)
				check_fail("a %s actor did no work", actor->name);
			return false;
		}
	}
	if (!evictions && complain)
		check_fail("no callback did any work");
	return evictions && stages_covered(complain) && caches_covered(complain) &&
	       callbacks_covered(complain) && operations_covered(contexts_roles(), complain);
}

static void run_rounds(struct actor *director)
{
	u64 end = get_jiffies_64() + (u64)duration * HZ;

	actors_release(ALL_ROLES);
	for (;;) {
		msleep(round_ms / 2 + random_below(director, round_ms));

		actors_hold(ALL_ROLES);
		if (!checks_failed())
			stages_audit(director);
		director->steps++;

		if (time_after64(get_jiffies_64(), end) &&
		    everyone_worked(time_after64(get_jiffies_64(), end + OVERTIME)))
			return;
		if (checks_failed())
			return;
		WRITE_ONCE(torture_rcu_round, (unsigned int)director->steps % 3 == 1);
		stages_renew(director, director->steps);
	}
}

static int __init torture_init(void)
{
	struct actor *director = actor_create(ROLE_DIRECTOR, "director", 0);
	int err = director ? items_create() : -ENOMEM;

	if (!err) {
		note("seed %llu, %u s, %u CPUs, %u nodes",
		     torture_seed, duration, num_online_cpus(), num_online_nodes());
		director->gfp = GFP_KERNEL;
		err = stages_open(director) ?: contexts_start() ?: disturbers_start();
		if (!err)
			run_rounds(director);

		operations_print();
		disturbers_stop();
		contexts_stop();
		stages_close(director);
		stages_print();
		caches_print();
		callbacks_print();
		passed = !err && !checks_failed();
		note("%s after %llu rounds, seed %llu", passed ? "passed" : "FAILED",
		     director->steps, torture_seed);
	}
	actors_destroy();
	items_destroy();
	return err;
}
module_init(torture_init);

static void __exit torture_exit(void)
{
}
module_exit(torture_exit);

MODULE_DESCRIPTION("Torture test for pool_alloc");
MODULE_LICENSE("GPL");
