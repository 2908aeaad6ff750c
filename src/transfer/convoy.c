#include "transfer/convoy.h"

int convoy_open(struct convoy *convoy)
{
    struct staging *first = convoy->members[0];
    struct frame_buffer *out;

    if (!staging_slot_ad(first))
        return -1;
    convoy->tunnel =
        tunnel_pool_take(first->tunnels, &first->order, first->stop_fd, &first->mishap);
    if (!convoy->tunnel)
        return -1;
    out = tunnel_begin(convoy->tunnel, TALK_CONVOY);
    frame_put_int(out, convoy->count);
    for (int i = 0; i < convoy->count; i++) {
        struct staging *member = convoy->members[i];

        member->convoy = convoy;
        member->tunnel = convoy->tunnel;
        if (!member->slot_ad && member != first)
            member->slot_ad = g_strdup(staging_slot_ad(first));
        run_id_put(out, member->order.run);
    }
    frame_put_string(out, staging_slot_ad(first));
    return 0;
}

int convoy_take_plans(struct convoy *convoy)
{
    for (int i = 0; i < convoy->count; i++) {
        if (staging_take_plan(convoy->members[i]) < 0)
            return -1;
    }
    return 0;
}

struct frame_buffer *convoy_ask(struct staging *staging, int type)
{
    struct convoy *convoy = staging->convoy;

    if (convoy && convoy->members[convoy->turn] != staging) {
        for (convoy->turn = 0; convoy->members[convoy->turn] != staging;)
            convoy->turn++;
        frame_put_int(tunnel_begin(convoy->tunnel, TALK_TURN), convoy->turn);
    }
    return tunnel_begin(staging->tunnel, type);
}

void convoy_close(struct convoy *convoy, int rc)
{
    const struct staging *first = convoy->members[0];

    for (int i = 0; i < convoy->count; i++) {
        convoy->members[i]->convoy = NULL;
        convoy->members[i]->tunnel = NULL;
    }
    if (rc == 0)
        tunnel_pool_return(first->tunnels, &first->order, convoy->tunnel);
    else
        tunnel_free(convoy->tunnel);
}
