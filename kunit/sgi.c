// SPDX-License-Identifier: GPL-2.0
/*
 * The mechanisms of the SGI STL allocator, one by one. Its handler loop and its last resort
 * are in oom.c, and the pages that it never gave back in idle.c.
 */

#include "fixture.h"

static struct pool_arena *arena_of(struct pool *pool, void *ptr)
{
	return pool_heap_arena(&pool->heap, page_to_nid(virt_to_page(ptr)));
}

static unsigned long cached_here(struct pool *pool, size_t size)
{
	void **top = this_cpu_read(class_of(pool, size)->slot->top);
	unsigned long count = 0;

	while (*top--)
		count++;
	return count;
}

static void first_level_gives_pages(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *ptr = must_alloc(test, pool, 11 * PAGE_SIZE - 100);

	KUNIT_EXPECT_TRUE(test, PAGE_ALIGNED(ptr) && virt_addr_valid(ptr));
	KUNIT_EXPECT_FALSE(test, PageSlab(virt_to_page(ptr)));
	KUNIT_EXPECT_EQ(test, pool_usable_size(ptr), 11 * PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, 16 * PAGE_SIZE);
}

static void sixteen_lists_eight_bytes_apart(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_class *class;
	void *blocks[16];
	size_t i;

	for (i = 0; i < 16; i++)
		blocks[i] = must_alloc(test, pool, 8 * i + 1);
	for (i = 0; i < 16; i++)
		pool_free(blocks[i]);
	for (i = 0; i < 16; i++)
		KUNIT_EXPECT_PTR_EQ(test, must_alloc(test, pool, 8 * i + 8), blocks[i]);
	for_each_pool_class(class, &pool->heap)
		KUNIT_EXPECT_EQ(test, class->size, 8 * i--);
	KUNIT_EXPECT_EQ(test, i, 0);
}

static void live_blocks_have_no_header(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *page = PTR_ALIGN_DOWN(must_alloc(test, pool, 24), PAGE_SIZE);
	size_t i, offset;

	for (i = 1; i < PAGE_SIZE / 24; i++) {
		offset = must_alloc(test, pool, 24) - page;
		KUNIT_ASSERT_TRUE(test, offset < PAGE_SIZE && offset % 24 == 0);
	}
}

/* How often an object directly follows the one before it. By chance, that is rare. */
static void new_blocks_are_shuffled_if_slabs_are(struct kunit *test)
{
	static const size_t sizes[] = { 8, 64, 208, PAGE_SIZE };
	unsigned int i, n, in_order;
	void *last, *next;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct pool *pool = new_pool(test, 0);

		if (sizes[i] > POOL_CLASS_MAX)
			break;
		last = NULL;
		for (n = 0, in_order = 0; n < 2000; n++, last = next) {
			next = must_alloc(test, pool, sizes[i]);
			in_order += next == last + sizes[i];
		}
		if (!IS_ENABLED(CONFIG_SLAB_FREELIST_RANDOM))
			KUNIT_EXPECT_GT_MSG(test, in_order, 1400, "size %zu", sizes[i]);
		else
			KUNIT_EXPECT_LT_MSG(test, in_order, 800, "size %zu", sizes[i]);
		pool_reset(pool);
		destroy_pool(test, pool);
	}
}

static void a_free_block_holds_only_its_link(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	unsigned long *older, *newer;

	must_alloc(test, pool, 64);
	older = memset(must_alloc(test, pool, 64), 0x33, 64);
	newer = memset(must_alloc(test, pool, 64), 0x33, 64);
	pool_free(older);
	pool_free(newer);
	pool_trim(pool);

	KUNIT_EXPECT_TRUE(test, is_filled(newer + 1, 0x33, 64 - sizeof(long)));
	if (IS_ENABLED(CONFIG_SLAB_FREELIST_HARDENED))
		KUNIT_EXPECT_NE(test, *newer, offset_in_page(older));
	else
		KUNIT_EXPECT_EQ(test, *newer, offset_in_page(older));

	KUNIT_EXPECT_PTR_EQ(test, must_alloc(test, pool, 64), (void *)newer);
	KUNIT_EXPECT_PTR_EQ(test, must_alloc(test, pool, 64), (void *)older);
	KUNIT_EXPECT_EQ_MSG(test, *newer, 0, "the link was handed to the client");
}

static void refill_brings_twenty_or_fewer(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0), *other = new_pool(test, 0);
	struct pile pile = {};
	size_t per_page = PAGE_SIZE / 128;

	must_alloc(test, pool, 32);
	KUNIT_EXPECT_EQ(test, cached_here(pool, 32), 19);
	must_alloc(test, pool, 4096);
	KUNIT_EXPECT_LT(test, cached_here(pool, 4096), 19);

	/* The last refill from a page brings what is left of it. */
	if (PAGE_SIZE != SZ_4K)
		return;
	pile_fill(&pile, other, 128, 21, GFP_KERNEL);
	KUNIT_EXPECT_EQ(test, cached_here(other, 128), per_page - 21);
}

static void magazines_adapt_until_no_lock_is_needed(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};
	unsigned int cycle;
	u64 locks = 0;

	for (cycle = 0; cycle < 12; cycle++) {
		locks = stats_of(pool).shared_locks;
		pile_fill(&pile, pool, 64, 400, GFP_KERNEL);
		pile_free(&pile, SIZE_MAX);
	}
	KUNIT_EXPECT_EQ(test, stats_of(pool).shared_locks, locks);

	for (cycle = 0; cycle < 4; cycle++) {
		locks = stats_of(pool).shared_locks;
		pile_fill(&pile, pool, 64, 20000, GFP_KERNEL);
		pile_free(&pile, SIZE_MAX);
	}
	KUNIT_EXPECT_LT(test, stats_of(pool).shared_locks - locks, 2 * 20000 / 200);
}

/* The other page of the two-page chunk that @ptr is in. */
static struct page *other_of_pair(void *ptr)
{
	return pfn_to_page(page_to_pfn(virt_to_page(ptr)) ^ 1);
}

static void chunks_are_bumped_and_grow(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *first = must_alloc(test, pool, 8);
	struct pool_arena *arena = arena_of(pool, first);
	size_t held = 0, step = 0;

	if (PAGE_SIZE != SZ_4K)
		kunit_skip(test, "the cap on a chunk is a page or two");
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, 2 * PAGE_SIZE);
	KUNIT_EXPECT_PTR_EQ(test, arena->start_free + 1, arena->end_free);
	KUNIT_EXPECT_PTR_EQ(test, virt_to_page(must_alloc(test, pool, 16)), other_of_pair(first));
	KUNIT_EXPECT_PTR_EQ(test, arena->start_free, arena->end_free);

	for (held = 2 * PAGE_SIZE; held < SZ_1M; held += step) {
		while (stats_of(pool).held == held)
			must_alloc(test, pool, 128);
		step = stats_of(pool).held - held;
		KUNIT_ASSERT_EQ(test, step, rounddown_pow_of_two(min_t(size_t, SZ_32K,
								       2 * PAGE_SIZE + held / 16)));
	}
	KUNIT_EXPECT_EQ(test, step, SZ_32K);
}

/* A chunk's odd pages would be of no use to the only class there is. */
static void one_class_alone_leaves_no_pages_idle(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	size_t size, count;

	for (size = POOL_SMALL_MAX; size <= 8 * PAGE_SIZE; size++) {
		size = pool_usable_size(must_alloc(test, pool, size));
		for (count = 0; count < SZ_1M / size; count++)
			must_alloc(test, pool, size);
		KUNIT_EXPECT_LE_MSG(test, arena_of(pool, must_alloc(test, pool, size))->nr_idle,
				    2 * PFN_UP(SZ_32K), "size %zu", size);
		pool_reset(pool);
		pool_trim(pool);
	}
}

static void a_chunks_remainder_is_kept(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *first = must_alloc(test, pool, 8);

	if (PAGE_SIZE != SZ_4K)
		kunit_skip(test, "a chunk is too short to leave a remainder");
	KUNIT_ASSERT_PTR_EQ(test, pool_arena_grow(&pool->heap, numa_mem_id(), 4, 1, GFP_KERNEL),
			    arena_of(pool, first));
	KUNIT_EXPECT_PTR_EQ(test, virt_to_page(must_alloc(test, pool, 16)), other_of_pair(first));
}

static void idle_pages_serve_any_class_and_length(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};

	/* Unlike frees, this leaves all the pages idle. */
	pile_fill(&pile, pool, PAGE_SIZE, 1024, GFP_KERNEL);
	pool_reset(pool);
	pile = (struct pile){};
	pile_fill(&pile, pool, 64, 512 * PAGE_SIZE / 64, GFP_KERNEL);
	pile_free(&pile, SIZE_MAX);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&pool->heap.released), 0);

	pile_fill(&pile, pool, 8 * PAGE_SIZE, 100, GFP_KERNEL);
	pile_free(&pile, SIZE_MAX);
	pile_fill(&pile, pool, PAGE_SIZE, 800, GFP_KERNEL);
	KUNIT_EXPECT_LE(test, stats_of(pool).peak_held, (1024 + 32) * PAGE_SIZE);
}

static void large_blocks_share_runs(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};

	if (POOL_LARGE_RUN_PAGES < 16)
		kunit_skip(test, "runs are too short");
	pile_fill(&pile, pool, 3 * PAGE_SIZE, 500, GFP_KERNEL);
	KUNIT_EXPECT_LT(test, stats_of(pool).held, 500 * 3 * PAGE_SIZE / 8 * 9);
}

static void the_fullest_run_is_used_first(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	size_t per_page = PAGE_SIZE / 64, i;
	u8 *runs[3];

	for (i = 0; i < 3 * per_page; i++) {
		u8 *ptr = must_alloc(test, pool, 64);

		if (i % per_page == 0)
			runs[i / per_page] = PTR_ALIGN_DOWN(ptr, PAGE_SIZE);
	}
	for (i = 1; i < per_page; i++)
		pool_free(runs[0] + 64 * i);
	pool_free(runs[1]);
	for (i = 1; i < per_page; i++)
		pool_free(runs[2] + 64 * i);
	pool_trim(pool);
	KUNIT_EXPECT_PTR_EQ(test, (u8 *)must_alloc(test, pool, 64), runs[1]);
}

struct sample {
	u64 key;
	u16 values[];
};

static void typed_wrappers(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct sample *flex = pool_zalloc_flex(pool, struct sample, values, 12, GFP_KERNEL);
	u32 *array = pool_alloc_objs(pool, u32, 10, GFP_KERNEL);
	u64 *one = pool_alloc_obj(pool, u64, GFP_KERNEL);

	static_assert(__same_type(pool_zalloc_obj(pool, u16, GFP_KERNEL), u16 *));
	KUNIT_EXPECT_EQ(test, pool_usable_size(flex), 32);
	KUNIT_EXPECT_TRUE(test, is_filled(flex, 0, 32));
	KUNIT_ASSERT_EQ(test, pool_usable_size(array), 40);
	KUNIT_ASSERT_EQ(test, pool_usable_size(one), 8);

	pool_free_sized(memset(array, 1, 40), 40);
	pool_free_sized(memset(one, 1, 8), 8);
	KUNIT_EXPECT_TRUE(test, is_filled(pool_zalloc_objs(pool, u32, 10, GFP_KERNEL), 0, 40));
	KUNIT_EXPECT_EQ(test, *pool_zalloc_obj(pool, u64, GFP_KERNEL), 0);

	KUNIT_EXPECT_NULL(test, pool_alloc_objs(pool, u64, SIZE_MAX / 8 + 2, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, pool_zalloc_flex(pool, struct sample, values, SIZE_MAX / 2,
						 GFP_KERNEL));
}

struct aligned_flex {
	u64 key;
	u8 values[];
} __aligned(256);

typedef u64 aligned_word __aligned(128);

static void typed_calls_keep_the_types_alignment(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	unsigned long addresses = 0, words = 0;
	size_t n;

	for (n = 0; n < 600; n += 7) {
		addresses |= (unsigned long)pool_zalloc_flex(pool, struct aligned_flex, values, n,
							     GFP_KERNEL);
		words |= (unsigned long)pool_alloc_obj(pool, aligned_word, GFP_KERNEL);
	}
	KUNIT_EXPECT_TRUE(test, addresses && IS_ALIGNED(addresses, 256));
	KUNIT_EXPECT_TRUE(test, words && IS_ALIGNED(words, 128));
	KUNIT_EXPECT_NULL(test, pool_zalloc_flex(pool, struct aligned_flex, values, SIZE_MAX - 300,
						 GFP_KERNEL));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(first_level_gives_pages),
	KUNIT_CASE(sixteen_lists_eight_bytes_apart),
	KUNIT_CASE(live_blocks_have_no_header),
	KUNIT_CASE(new_blocks_are_shuffled_if_slabs_are),
	KUNIT_CASE(a_free_block_holds_only_its_link),
	KUNIT_CASE(refill_brings_twenty_or_fewer),
	KUNIT_CASE(magazines_adapt_until_no_lock_is_needed),
	KUNIT_CASE(chunks_are_bumped_and_grow),
	KUNIT_CASE(one_class_alone_leaves_no_pages_idle),
	KUNIT_CASE(a_chunks_remainder_is_kept),
	KUNIT_CASE(idle_pages_serve_any_class_and_length),
	KUNIT_CASE(large_blocks_share_runs),
	KUNIT_CASE(the_fullest_run_is_used_first),
	KUNIT_CASE(typed_wrappers),
	KUNIT_CASE(typed_calls_keep_the_types_alignment),
	{}
};

POOL_SUITE(sgi, plain, cases);
