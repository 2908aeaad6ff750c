/* The orders that the negotiator keeps, of machines and of accounts, against plain searches. */
#include <string.h>

#include "matchmaker/lineup.h"
#include "matchmaker/tastes.h"
#include "simulation.h"
#include "unit/ads.h"
#include "unit/seeds.h"
#include "unit/unit.h"

enum { SEEDS = 40, MACHINES = 400, TRAILS = 3, MOVES = 600, ACCOUNTS = 60 };

/* Rankings */

struct walker {
    struct board *board;
    GRand *random;
    GArray *trail;
    struct room need;
    GHashTable *offered; /* listings' numbers */
    bool is_wrong;
};

/* By its free CPUs, but for every seventh. */
static bool judge(struct listing *listing, struct merit *merit, void *context XP_UNUSED)
{
    merit->job_rank = (double)listing->room.cpus;
    return listing->room.cpus % 7 != 0;
}

/* NULL if it has been offered all. */
static const struct listing *best_left(const struct walker *walker)
{
    const struct listing *best = NULL;

    for (guint i = 0; i < walker->board->listings->len; i++) {
        const struct listing *each = listing_at(walker->board, i);

        if (each->machine && each->room.cpus >= walker->need.cpus && each->room.cpus % 7 != 0 &&
            (!best || each->room.cpus > best->room.cpus ||
             (each->room.cpus == best->room.cpus && strcmp(each->host, best->host) < 0)) &&
            !g_hash_table_contains(walker->offered, GUINT_TO_POINTER(i)))
            best = each;
    }
    return best;
}

static bool take_some(const struct merit *merit, void *context)
{
    struct walker *walker = context;

    walker->is_wrong |= listing_at(walker->board, merit->listing) != best_left(walker);
    g_hash_table_add(walker->offered, GUINT_TO_POINTER(merit->listing));
    return unit_below(walker->random, 4) == 0;
}

static void walk_on(struct walker *walker, struct ranking *ranking)
{
    while (!ranking_offer(ranking, walker->trail, walker->need, take_some, walker)) {
        if (ranking_depth(ranking) == RANKING_EVERYTHING) {
            walker->is_wrong |= best_left(walker) != NULL;
            return;
        }
        ranking_deepen(ranking, 1 + unit_below(walker->random, 100));
    }
}

static void post_any(struct board *board, struct machine *machine, GRand *random)
{
    machine->free.of[RESOURCE_CPUS] = unit_below(random, 40);
    board_post(board, machine);
}

static bool walkers_get_the_best(struct board *board, GPtrArray *machines, GRand *random)
{
    struct ranking *ranking = ranking_new(board, 0, 1 + unit_below(random, 200), judge, NULL);
    struct walker walkers[TRAILS];
    int most_changes = 2 + unit_below(random, 6);
    bool is_wrong = false;

    for (int i = 0; i < TRAILS; i++)
        walkers[i] = (struct walker){ board, random, ranking_trail_new(), .need.cpus = 10 * i,
                                      .offered = g_hash_table_new(NULL, NULL) };
    for (int move = 0; move < MOVES; move++) {
        for (int left = unit_below(random, most_changes); left > 0; left--)
            post_any(board, machines->pdata[unit_below(random, MACHINES)], random);
        walk_on(&UNIT_ANY_OF(random, walkers), ranking);
    }
    for (int i = 0; i < TRAILS; i++) {
        is_wrong |= walkers[i].is_wrong;
        g_array_unref(walkers[i].trail);
        g_hash_table_unref(walkers[i].offered);
    }
    ranking_free(ranking);
    return !is_wrong;
}

static bool ranking_holds(GRand *random)
{
    g_autoptr(GPtrArray) machines = g_ptr_array_new_with_free_func((GDestroyNotify)machine_free);
    struct board board;
    bool holds;

    board_init(&board);
    for (int i = 0; i < MACHINES; i++) {
        g_autofree char *host = g_strdup_printf("%d", i);

        g_ptr_array_add(machines, machine_new(host));
        ((struct machine *)machines->pdata[i])->ad = classad_new();
        post_any(&board, machines->pdata[i], random);
    }
    holds = walkers_get_the_best(&board, machines, random);
    board_clear(&board);
    return holds;
}

static void test_a_trail_is_offered_each_listing_once_and_the_best_first(void)
{
    unit_try_seeds(SEEDS / 2, ranking_holds);
}

/* Tastes */

static struct taste *taste_for(struct tastes *tastes, const char *job, bool machines_change)
{
    struct taste *taste =
        taste_hold(tastes, &(struct demand){ .ad = unit_ad(job) }, machines_change);

    taste_release(tastes, taste);
    return taste;
}

static void test_a_taste_is_shared_unless_its_order_may_change_with_the_clock(void)
{
    struct machine_reads reads;
    struct tastes tastes;
    struct board board;

    machine_reads_init(&reads);
    board_init(&board);
    tastes_init(&tastes, &board, &reads);
    tastes_learn(&tastes, unit_ad("[ Mips = 5; Age = time() - 7 ]"));
    CU_ASSERT_PTR_NOT_NULL(taste_for(&tastes, "[ Rank = Mips ]", true));
    CU_ASSERT_PTR_EQUAL(taste_for(&tastes, "[ Rank = Mips; Requirements = time() > 5 ]", true),
                        taste_for(&tastes, "[ Rank = Mips; RequestMemory = 7 ]", true));
    CU_ASSERT_PTR_NULL(taste_for(&tastes, "[ Rank = random(9) ]", false));
    CU_ASSERT_PTR_NULL(taste_for(&tastes, "[ Rank = eval(\"Mips\") ]", false));
    CU_ASSERT_PTR_NULL(taste_for(&tastes, "[ Rank = Age ]", true));
    tastes_learn(&tastes, unit_ad("[ Rank = time() % 2 ]"));
    CU_ASSERT_PTR_NULL(taste_for(&tastes, "[ Rank = Mips ]", true));
    tastes_clear(&tastes);
    board_clear(&board);
    machine_reads_clear(&reads);
}

/* Lineups */

static struct account *most_owed(const struct accounts *accounts, const GPtrArray *waiting)
{
    struct account *best = NULL;

    for (guint i = 0; i < waiting->len; i++) {
        if (!best || account_compare(accounts, waiting->pdata[i], best) < 0)
            best = waiting->pdata[i];
    }
    return best;
}

/* Weights are odd amounts, since groups that tie can put three accounts in a circle. */
static bool serves_the_most_owed(struct accounts *accounts, GRand *random)
{
    static const char *const groups[] = { "", "a.", "a.x.", "a.y.", "b.", "nice-user." };
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    struct lineup *lineup = lineup_new(accounts);
    struct account *first;

    for (int i = 0; i < ACCOUNTS; i++) {
        g_autofree char *name = g_strdup_printf("%suser%d@lab", UNIT_ANY_OF(random, groups), i);
        struct account *account = accounts_get(accounts, name);

        account_hold(accounts, account, unit_below(random, 9999));
        lineup_add(lineup, account, account);
        g_ptr_array_add(waiting, account);
    }
    while ((first = lineup_first(lineup)) && first == most_owed(accounts, waiting)) {
        bool stays = unit_below(random, 8) > 0;

        if (stays)
            account_hold(accounts, first, unit_below(random, 9999));
        else
            g_ptr_array_remove(waiting, first);
        lineup_advance(lineup, stays);
    }
    lineup_free(lineup);
    return waiting->len == 0;
}

static bool lineup_holds(GRand *random)
{
    struct sharing_rules *rules =
        simulated_rules("GROUP_NAMES = a a.x a.y b\nGROUP_QUOTA_a = 101\nGROUP_QUOTA_a.x = 37\n"
                        "GROUP_QUOTA_a.y = 41\nGROUP_QUOTA_b = 53\n",
                        true);
    struct accounts accounts;
    bool holds;

    accounts_init(&accounts);
    accounts_set_rules(&accounts, rules);
    groups_set_total(accounts.groups, INT64_C(233) * UNIT);
    holds = serves_the_most_owed(&accounts, random);
    accounts_clear(&accounts);
    sharing_rules_free(rules);
    return holds;
}

static void test_the_first_of_a_lineup_is_the_account_that_is_owed_most(void)
{
    unit_try_seeds(SEEDS, lineup_holds);
}

UNIT_SUITE(orders)
{
    CU_ADD_TEST(suite, test_a_trail_is_offered_each_listing_once_and_the_best_first);
    CU_ADD_TEST(suite, test_a_taste_is_shared_unless_its_order_may_change_with_the_clock);
    CU_ADD_TEST(suite, test_the_first_of_a_lineup_is_the_account_that_is_owed_most);
}
