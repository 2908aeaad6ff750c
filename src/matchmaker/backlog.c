/* backlog.c - the part of negotiator.h that keeps the wishes that their account had no time for.
 *
 * An account's wishes get a slice of work in each round. The rest wait here, each with the place on
 * the board up to which it has looked, and go on in later runs with what other accounts have left.
 * Costly ones go last and one at a time, so that few hold verdicts, and the account rests after
 * each slice of theirs. */
#include "base/order.h"
#include "matchmaker/negotiator_internal.h"

/* So an account's costly wishes take about a quarter of the matchmaker's time. */
enum { STEPS_PER_MS_OF_REST = CLASSAD_STEPS_PER_MS / 4 };

static int compare_lags(const void *a, const void *b, void *unused XP_UNUSED)
{
    const struct wish *left = a;
    const struct wish *right = b;
    int order = XP_ORDER(left->is_costly, right->is_costly);

    return order ? order : XP_ORDER(left->lag.ticket, right->lag.ticket);
}

void backlog_add(struct negotiator *negotiator, struct wish *wish)
{
    struct lag *lag = &wish->lag;

    if (lag->place) {
        g_sequence_sort_changed(lag->place, compare_lags, NULL);
        return;
    }
    lag->first =
        wish->settled ? board_serial_at(&negotiator->board, negotiator->board.first_fresh) : 0;
    lag->ticket = ++negotiator->last_ticket;
    lag->place = g_sequence_insert_sorted(wish->account->backlog, wish, compare_lags, NULL);
    if (wish->account->lagging++ == 0)
        g_hash_table_add(negotiator->behind, wish->account);
    wish->settled = true;
    g_hash_table_remove(negotiator->unsettled, wish);
}

void backlog_forget_verdicts(struct wish *wish)
{
    g_clear_pointer(&wish->lag.verdicts, g_hash_table_unref);
}

void backlog_begin_pass(struct negotiator *negotiator, struct wish *wish, int64_t first)
{
    backlog_forget_verdicts(wish);
    backlog_add(negotiator, wish);
    wish->lag.first = first;
    wish->lag.ticket = ++negotiator->last_ticket;
    g_sequence_sort_changed(wish->lag.place, compare_lags, NULL);
}

void backlog_remove(struct negotiator *negotiator, struct wish *wish)
{
    backlog_forget_verdicts(wish);
    if (!wish->lag.place)
        return;
    g_sequence_remove(g_steal_pointer(&wish->lag.place));
    if (--wish->account->lagging == 0)
        g_hash_table_remove(negotiator->behind, wish->account);
}

void backlogs_settle(struct negotiator *negotiator)
{
    g_autoptr(GList) accounts = g_hash_table_get_keys(negotiator->behind);

    for (GList *each = accounts; each; each = each->next) {
        struct account *account = each->data;

        while (account->lagging > 0) {
            struct wish *wish = g_sequence_get(g_sequence_get_begin_iter(account->backlog));

            backlog_remove(negotiator, wish);
            wish->settled = wish_wanted(wish) > 0;
            wish->lacking = 0;
        }
    }
}

int64_t backlog_rest_ms(int64_t work)
{
    return work / STEPS_PER_MS_OF_REST;
}

int64_t backlogs_due_ms(const struct negotiator *negotiator)
{
    int64_t due_ms = NEVER;
    GHashTableIter each;
    void *account;

    g_hash_table_iter_init(&each, negotiator->behind);
    while (g_hash_table_iter_next(&each, &account, NULL))
        due_ms = MIN(due_ms, ((struct account *)account)->rested_ms);
    return due_ms;
}

bool negotiator_is_behind(const struct negotiator *negotiator)
{
    return g_hash_table_size(negotiator->behind) > 0;
}
