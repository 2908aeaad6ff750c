#include "schedd/room.h"

#include <inttypes.h>

#include "base/log.h"
#include "schedd/workflow_rows.h"
#include "wire/messages.h"

enum { LOOK_AGAIN_MS = 1000, MANY_WRITES = 64, LEAST_FREE = 256 << 10 };

static bool is_short(const struct disk_room *room)
{
    return room->held < room->wanted ||
           (room->disk_free < LEAST_FREE && room->unused < room->wanted);
}

void room_look(struct schedd *schedd)
{
    schedd->room = db_hold_room(schedd->db, schedd->settings.reserve_bytes);
    schedd->room_look_ms = schedd_now_ms(schedd) + LOOK_AGAIN_MS;
    schedd->writes_since_look = 0;
    if (is_short(&schedd->room) && !schedd->refusal) {
        schedd->refusal = g_strdup_printf("the disk that holds %s is full, so no job is queued or "
                                          "started until there is room; running jobs go on",
                                          schedd->settings.spool_dir);
        xp_log("%s", schedd->refusal);
    } else if (!is_short(&schedd->room) && schedd->refusal) {
        g_free(g_steal_pointer(&schedd->refusal));
        xp_log("the disk has room again");
    }
}

void room_watch(struct schedd *schedd)
{
    schedd->writes_since_look += db_count_writes(schedd->db);
    if (schedd->writes_since_look >= MANY_WRITES || schedd_now_ms(schedd) >= schedd->room_look_ms)
        room_look(schedd);
    if (schedd->refusal)
        schedd->world->wake(schedd->room_look_ms, schedd->context);
}

/* It must leave twice as much free as it takes: dropping it writes about as much again, and the
 * file never shrinks. A small one is let through, since the reserve has room for it. */
int room_check_submit(const struct schedd *schedd, int64_t bytes, struct xp_error *err)
{
    if (schedd->room.wanted == 0 || bytes <= schedd->room.log / 4)
        return 0;
    if (schedd->refusal)
        return xp_fail(err, "%s", schedd->refusal);
    if (2 * bytes > schedd->room.disk_free)
        return xp_fail(
            err,
            "the disk that holds %s would be too full, since the submit takes over %" PRId64
            " MiB; make room there, or submit fewer jobs at a time",
            schedd->settings.spool_dir, bytes >> 20);
    return 0;
}

int room_check_more_changes(const struct schedd *schedd, struct xp_error *err)
{
    if (schedd->room.held >= schedd->room.wanted / 2)
        return 0;
    return xp_fail(err,
                   "the disk that holds %s is full, so only the first of these jobs were "
                   "changed; make room there",
                   schedd->settings.spool_dir);
}

bool room_allows_dropping(const struct schedd *schedd, int cluster)
{
    int64_t half_free = schedd->refusal ? 0 : schedd->room.disk_free / 2; /* it may be a quota */

    return schedd->room.wanted == 0 || half_free > 2 * (int64_t)WORKFLOW_MAX_SIZE ||
           workflow_rows_count_bytes(schedd->db, cluster) <= MAX(schedd->room.log / 4, half_free);
}
