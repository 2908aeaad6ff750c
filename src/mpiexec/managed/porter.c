#include "mpiexec/managed/porter.h"

void porter_add(struct porter *porter, struct pile *pile)
{
    if (!pile_is_empty(pile))
        g_queue_push_tail(&porter->piles, g_memdup2(pile, sizeof *pile));
    *pile = (struct pile){ 0 };
}

void porter_work(struct porter *porter)
{
    while (!porter_is_idle(porter) && porter->has_room(porter->context)) {
        struct pile *pile = g_queue_peek_head(&porter->piles);
        struct parcel *parcel = pile_take(porter->spool, pile);
        struct piece piece;

        if (pile_is_empty(pile))
            g_free(g_queue_pop_head(&porter->piles));
        if (!parcel)
            continue;
        piece = spool_open(porter->spool, parcel);
        if (!spool_failure(porter->spool))
            porter->carry(&piece, porter->context);
        spool_drop(porter->spool, parcel);
    }
}

void porter_clear(struct porter *porter)
{
    for (struct pile *pile; (pile = g_queue_pop_head(&porter->piles)); g_free(pile))
        pile_clear(porter->spool, pile);
}
