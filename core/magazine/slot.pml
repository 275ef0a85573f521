/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A Spin model of one slot: the inline push and pop, the owner's exchange of magazines, and
 * both kinds of remote drain. tests/model/run searches it, and tests/model/functions lists the C
 * functions that it follows.
 *
 * The slot's CPU, its owner, runs a task, an interrupt, the drain's IPI and an NMI. Each can
 * interrupt those before it at any step. Another CPU drains. All of them repeat without limit.
 * A step makes at most one access that can race; d_step and atomic join it to what cannot.
 *
 * The model allows more than any one kernel does, so that one search covers them all. As on
 * PREEMPT_RT, the lock keeps no interrupt out. As elsewhere, an interrupt may take the lock, if it
 * is free. The "interrupt" thus also stands for a softirq, or for a task that preempts.
 *
 * Memory order. The owner's stores wait in a store buffer, where only the owner sees them. Its
 * newest store to the slot reaches memory at any time, even after another CPU has closed the slot.
 * Its stores to a magazine stay there for as long as they can: until the next barrier.
 *
 * The model assumes that:
 *  - an unlock, an xchg(), the end of an IPI and a grace period each empty the store buffer;
 *  - a CPU sees its own accesses in order, and the compiler keeps them inside the guard;
 *  - a grace period waits for code that runs with preemption off, including NMIs;
 *  - an offline CPU is in no push or pop, and drain_mutex allows one drain at a time;
 *  - an IPI that is sent again and again finds the guard free in the end;
 *  - slots, each with its own guard, do not affect each other;
 *  - magazines of two blocks show what larger ones would;
 *  - clients free no block twice, and the depot and the heap, which are locked, are correct.
 *
 * Each -DNO_... switch takes one safeguard out. tests/model/run says what then goes wrong.
 */

/* What can go wrong, apart from a drain that never ends. */
mtype = { block_lost, block_handed_out_twice, freed_magazine_touched, wrong_magazine_counted,
	  guard_left_busy };
mtype fault;

/* With -DEXPECT=fault only that one is an error, and any other just ends the path. */
#ifdef EXPECT
#define is_error(kind)	(kind == EXPECT)
#else
#define is_error(kind)	true
#endif

inline check(holds, kind)
{
	if
	:: !(holds) && !fault ->
		fault = kind;
		printf("fault: %e\n", fault);
		assert(!is_error(fault))
	:: (holds) || fault
	fi
}

/*
 * An entry of a magazine. The C code never clears one, and cannot tell the last two kinds apart.
 * The model can, so it need not know one block from another.
 */
#define NULL		0
#define BLOCK		1	/* the only pointer to a free block */
#define STALE		2	/* a block that has been handed out, or none yet */

inline take(entry)
{
	check(entry == BLOCK, block_handed_out_twice);
	entry = STALE
}

inline overwrite(entry, value)
{
	check(entry != BLOCK, block_lost);
	entry = value
}

/*
 * Magazines. A pointer is an index into entries[], where each magazine has a NULL at both ends.
 * Magazines 1 and 2 are real. Number 0 is "no magazine", and its NULLs are what a closed slot
 * points at.
 */
#define CAPACITY	2
#define STRIDE		(CAPACITY + 2)
#define base(magazine)	((magazine) * STRIDE)
#define CLOSED		0

byte entries[3 * STRIDE];
byte count[3];
bool allocated[3];

/* The CPU's cache. */
byte slot = CLOSED;
bool busy;			/* the slot's guard */
bool locked;			/* covers the next three */
byte loaded, previous;
bool revoked;

/* The owner's store buffer. */
#define NOTHING		255
byte buffered_slot = NOTHING;
bool buffered_entries[3];

#define slot_as_owner_sees_it	(buffered_slot == NOTHING -> slot : buffered_slot)

inline flush_slot()
{
	slot = slot_as_owner_sees_it;
	buffered_slot = NOTHING
}

inline flush()
{
	flush_slot();
	buffered_entries[1] = false;
	buffered_entries[2] = false
}

/* The owner's contexts. One takes a step only while none above it is running. */
#define TASK		1
#define INTERRUPT	2
#define IPI		4
#define NMI		8
#define may_run(context)	(running < 2 * context && !fault)

byte running;
byte preempt_count;
bool ipi_pending;
bool grace_period_pending;

hidden byte i;			/* used only inside one step */

inline touch(pointer)
{
	check(pointer == CLOSED || allocated[pointer / STRIDE], freed_magazine_touched)
}

/* Gives the blocks that @magazine counts to the heap, and frees it. There may be none. */
inline discard(magazine)
{
	if
	:: magazine ->
		for (i : base(magazine) + 1 .. base(magazine) + CAPACITY) {
			if
			:: i <= base(magazine) + count[magazine] -> take(entries[i])
			:: else
			fi;
			overwrite(entries[i], NULL)
		}
		count[magazine] = 0;
		allocated[magazine] = false;
		magazine = 0
	:: !magazine
	fi
}

/* The slot has been taken from the loaded magazine at @top, which gives its count. */
inline note_top()
{
	if
	:: top != CLOSED ->
		check(top / STRIDE == loaded, wrong_magazine_counted);
		count[loaded] = top % STRIDE
	:: else
	fi;
	top = 0
}

#ifdef NO_PREEMPT_DISABLE
#define PREEMPT_OFF	0
#else
#define PREEMPT_OFF	1
#endif

/* The end of a push or pop: it stores the new top, if there is one, and leaves the guard. */
inline leave(context)
{
	if
	:: d_step { moved -> buffered_slot = top; top = 0; moved = false }
	:: d_step { !moved -> touch(top); top = 0 }
	fi;
	d_step {
		busy = false;
		preempt_count = preempt_count - PREEMPT_OFF;
		running = running & ~context
	}
}

#ifdef NO_GUARD
#define guard_is_free	true
#else
#define guard_is_free	(!busy)
#endif

/*
 * A pop or a push of any number of blocks, which covers the bulk calls and a look at the newest
 * block. A call that finds the guard busy touches nothing, so it needs no step.
 */
inline push_or_pop(context)
{
	d_step {
		guard_is_free ->
		running = running | context;
		preempt_count = preempt_count + PREEMPT_OFF
	};
	busy = true;
	top = slot_as_owner_sees_it;
	do
	:: d_step {
		entries[top] != NULL ->
		touch(top);
		take(entries[top]);
		top--;
		moved = true
	   }
	:: d_step {
		entries[top + 1] != NULL ->	/* a NULL never changes, so this is one step */
		touch(top);
		top++;
		overwrite(entries[top], BLOCK);
		buffered_entries[top / STRIDE] = true;
		moved = true
	   }
	:: leave(context); break
	od
}

#ifdef NO_GUARD_IN_EXCHANGE
#define set_guard(value)	skip
#else
#define set_guard(value)	busy = value
#endif

#ifdef NO_LEAVE_IN_EXCHANGE
#define GUARD_AFTER_EXCHANGE	true
#else
#define GUARD_AFTER_EXCHANGE	false
#endif

/* Points the slot at the magazine @other, or closes it. @other gets the one that was loaded. */
inline swap_loaded(other)
{
	d_step { preempt_count++; set_guard(true) };
	d_step { top = slot_as_owner_sees_it; note_top() };
	/* From here only the slot knows the count. Forgetting the old one saves states. */
	d_step { buffered_slot = base(other) + count[other]; count[other] = 0 };
	d_step { set_guard(GUARD_AFTER_EXCHANGE); preempt_count-- };
	d_step { i = loaded; loaded = other; other = i }
}

/* Whatever the depot, the heap or a free does to the previous magazine: it ends with blocks. */
inline restock_previous()
{
	d_step {
		discard(previous);
		previous = (loaded == 1 -> 2 : 1);
		allocated[previous] = true;
		for (i : 1 .. CAPACITY) {
			entries[base(previous) + i] = STALE
		}
		skip
	};
	do
	:: count[previous] < CAPACITY ->
		count[previous]++;
		entries[base(previous) + count[previous]] = BLOCK
	:: count[previous] > 0 -> break
	od
}

inline keep_one_block(magazine)
{
	do
	:: count[magazine] > 1 ->
		take(entries[base(magazine) + count[magazine]]);
		count[magazine]--
	:: else -> break
	od;
	skip
}

#ifdef NO_OWNER_GUARD_TEST
#define cpu_is_mine	true
#else
#define cpu_is_mine	(!busy)
#endif

#ifdef NO_REVOKED_TEST_IN_LOAD
#define may_load	true
#else
#define may_load	(!revoked)
#endif

#ifdef NO_REVOKED_TEST_IN_SHED
#define may_shed	true
#else
#define may_shed	(!revoked)
#endif

inline lock_if(context, condition)
{
	d_step { !locked && (condition) -> locked = true; running = running | context }
}

/*
 * A load or a store is up to three of these in a row: give up a revoked magazine, restock, and
 * exchange. The C code keeps the lock between them, which can only allow less.
 */
inline slow_path(context)
{
	if
	:: atomic { !locked && cpu_is_mine && may_load -> restock_previous() }
	:: d_step { !locked && previous -> discard(previous) }
	:: if
	   :: lock_if(context, cpu_is_mine && previous);		/* exchange */
	      swap_loaded(previous)
	   :: lock_if(context, cpu_is_mine);				/* give up both */
	      swap_loaded(taken);
	      d_step { discard(previous); discard(taken); revoked = false }
	   :: lock_if(context, cpu_is_mine && may_shed);		/* shed */
	      swap_loaded(taken);
	      d_step { discard(previous); keep_one_block(taken) };
	      swap_loaded(taken)
	   fi;
	   d_step { flush(); locked = false; running = running & ~context }
	fi
}

inline use_pool(context)
{
	byte top, taken;
	bool moved;

	do
	:: push_or_pop(context)
	:: slow_path(context)
	od
}

active proctype task() provided (may_run(TASK)) { use_pool(TASK) }
active proctype interrupt() provided (may_run(INTERRUPT)) { use_pool(INTERRUPT) }

active proctype nmi() provided (may_run(NMI))
{
	byte top;
	bool moved;

	do
	:: push_or_pop(NMI)
	od
}

/* The xchg() empties the store buffer only of the CPU that runs it. */
inline close_slot(on_owner)
{
	d_step {
		if
		:: on_owner -> flush()
		:: else
		fi;
		top = slot;
#ifdef NO_XCHG
	};
	d_step {
#endif
		slot = CLOSED
	};
	d_step { note_top() }
}

#ifdef NO_IPI_GUARD_TEST
#define ipi_sees_busy	false
#else
#define ipi_sees_busy	busy
#endif

#if defined(NO_CLOSE_IN_IPI)
#define ipi_closes	false
#elif defined(NO_REVOKED_TEST_IN_IPI)
#define ipi_closes	true
#else
#define ipi_closes	revoked
#endif

/*
 * An IPI that finds the guard busy changes nothing and is sent again, so to the model it is still
 * pending.
 */
active proctype ipi_handler() provided (may_run(IPI))
{
	byte top;

	do
	:: d_step { ipi_pending && !ipi_sees_busy -> running = running | IPI };
	   if
	   :: ipi_closes -> close_slot(true)
	   :: else
	   fi;
	   d_step { flush(); ipi_pending = false; running = running & ~IPI }
	od
}

/* What happens by itself. */
active proctype machine() provided (!fault)
{
	do
	:: d_step { buffered_slot != NOTHING -> flush_slot() }
	:: d_step {
		grace_period_pending && !preempt_count ->
#ifndef NO_RCU_BARRIER
		flush();
#endif
		grace_period_pending = false
	   }
	:: d_step { !running && busy -> check(false, guard_left_busy) }
	od
}

/* A store that is still in the owner's buffer would land in freed memory. */
inline discard_remotely(magazine)
{
	check(!buffered_entries[magazine], freed_magazine_touched);
	discard(magazine)
}

inline revoke()
{
#ifndef NO_DISCARD_OF_PREVIOUS
	d_step { discard_remotely(previous) };
#endif
	if
	:: d_step { loaded && !revoked -> revoked = true }; close_slot(false)
	:: !loaded || revoked
	fi
}

#ifdef NO_SECOND_LOOK
#define reopened	false
#else
#define reopened	(slot != CLOSED)
#endif

inline discard_revoked()
{
	if
	:: revoked && reopened -> close_slot(false)
	:: revoked && !reopened -> d_step { discard_remotely(loaded); revoked = false }
	:: !revoked
	fi
}

#ifdef NO_IPI
#define send_ipi	skip
#else
#define send_ipi	ipi_pending = true
#endif

/*
 * A drain never ends if it can pass the "accept" label for ever. To keep a series of drains from
 * looking like that, one that has passed the label is the last.
 */
inline drain_by_ipi()
{
	d_step { !locked -> locked = true };
	revoke();
	do
	:: d_step { revoked -> locked = false; send_ipi };
	   if
	   :: d_step { !locked && !ipi_pending -> locked = true };
	      discard_revoked();
	      if
	      :: revoked ->
accept_another_round:
		 is_last = true
	      :: true
	      fi
	   :: /* The call fails for a CPU that is offline. */
	      d_step { !running && ipi_pending -> flush(); ipi_pending = false };
	      d_step { !locked -> locked = true };
	      discard_revoked()
	   fi
	:: d_step { !revoked && !is_last -> locked = false }; break
	od
}

#ifdef NO_RCU_WAIT
#define may_decay	true
#else
#define may_decay	(!grace_period_pending)
#endif

/* Decay does not sleep through its grace period, so a drain by IPI can come in between. */
inline decay()
{
	d_step { may_decay && !locked -> locked = true };
	discard_revoked();
	locked = false;
	d_step { !locked -> locked = true };
	if
	:: revoke()
	:: true		/* the magazine has been used since the last time */
	fi;
	d_step { locked = false; grace_period_pending = revoked }
}

active proctype drainer() provided (!fault)
{
	byte top;
	bool is_last;

	do
	:: drain_by_ipi()
	:: decay()
	od
}
