#include <errno.h>
#include <glib.h>
#include <sys/stat.h>

#include "mpiexec/managed/spool.h"
#include "unit/scratch.h"
#include "unit/unit.h"

static void put(struct spool *spool, struct pile *pile, int64_t number)
{
    pile_put(spool, pile,
             &(struct piece){ .number = number, .bytes = &number, .size = sizeof number });
}

static bool takes(struct spool *spool, struct pile *pile, int64_t number)
{
    struct parcel *parcel = pile_take(spool, pile);
    struct piece piece = parcel ? spool_open(spool, parcel) : (struct piece){ 0 };
    bool is_right = parcel && piece.number == number && *(const int64_t *)piece.bytes == number;

    spool_drop(spool, parcel);
    return is_right;
}

static void test_pieces_past_the_limit_take_no_memory_and_keep_their_order(void)
{
    char *folder = scratch_new();
    struct spool *spool = spool_new(folder, 1000);
    struct pile piles[2] = { 0 };
    bool is_right = true;

    for (int64_t number = 0; number < 2000; number++)
        put(spool, &piles[number % 2], number);
    CU_ASSERT(spool_parcels(spool) < 20);
    for (int64_t number = 0; number < 4000; number++) {
        is_right &= takes(spool, &piles[number % 2], number);
        if (number < 2000)
            put(spool, &piles[number % 2], number + 2000);
    }
    CU_ASSERT(is_right && pile_is_empty(&piles[0]) && piles[1].bytes == 0);
    CU_ASSERT_EQUAL(spool_failure(spool), 0);
    spool_free(spool);
    scratch_remove(folder);
}

/* It has no name, and is the newest file that is open. */
static int64_t disk_of_spool(void)
{
    int64_t bytes = -1;
    struct stat status;

    for (int fd = 0; fd < 64; fd++) {
        if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 0)
            bytes = status.st_blocks * 512;
    }
    return bytes;
}

static void test_one_old_piece_does_not_make_the_file_grow_with_all_that_passes(void)
{
    static const char bytes[4000];
    char *folder = scratch_new();
    struct spool *spool = spool_new(folder, 0);
    struct pile old = { 0 };
    struct pile passing = { 0 };

    put(spool, &old, 7);
    for (int i = 0; i < 4000; i++) {
        pile_put(spool, &passing, &(struct piece){ .bytes = bytes, .size = sizeof bytes });
        pile_clear(spool, &passing);
    }
    CU_ASSERT(disk_of_spool() > 0 && disk_of_spool() < 4 << 20);
    CU_ASSERT(takes(spool, &old, 7));
    spool_free(spool);
    scratch_remove(folder);
}

static void test_a_file_that_cannot_be_made_is_a_failure(void)
{
    struct spool *spool = spool_new("/nonexistent", 0);
    struct pile pile = { 0 };

    put(spool, &pile, 1);
    CU_ASSERT_EQUAL(spool_failure(spool), ENOENT);
    CU_ASSERT_PTR_NULL(pile_take(spool, &pile));
    spool_free(spool);
}

UNIT_SUITE(spool)
{
    CU_ADD_TEST(suite, test_pieces_past_the_limit_take_no_memory_and_keep_their_order);
    CU_ADD_TEST(suite, test_one_old_piece_does_not_make_the_file_grow_with_all_that_passes);
    CU_ADD_TEST(suite, test_a_file_that_cannot_be_made_is_a_failure);
}
