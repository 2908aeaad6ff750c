#include "schedd/retention.h"

#include "schedd/cluster_draft.h"
#include "schedd/queue.h"

enum { SLICE = 200, LOOK_AGAIN_MS = 60 * 1000 };

void retention_review_cluster(struct db *db, int id)
{
    struct job_range range = job_range_of_cluster(id);

    if (db_read_int(db,
                    "SELECT EXISTS (SELECT 1 FROM history WHERE id BETWEEN ?1 AND ?2)"
                    " OR EXISTS (SELECT 1 FROM jobs WHERE id BETWEEN ?1 AND ?2)",
                    DB_VALUES(DB_INT(range.first), DB_INT(range.last)), 0))
        return;
    cluster_draft_drop_rows(db, id);
    db_write(db, "DELETE FROM varieties WHERE id = ?", DB_VALUES(DB_INT(id)));
    db_write(db, "DELETE FROM clusters WHERE id = ?", DB_VALUES(DB_INT(id)));
}

/* How long the job that ended first is still to be kept; INT64_MAX for as long as no more end.
 * Only that one is ever dropped, so the history's numbers have no gaps. */
static int64_t find_oldest(struct schedd *schedd, job_id *id)
{
    const struct schedd_settings *settings = &schedd->settings;
    sqlite3_stmt *row = db_read(schedd->db,
                                "SELECT id, ad, (SELECT max(seq) FROM history) - seq + 1"
                                " FROM history ORDER BY seq LIMIT 1",
                                NULL);
    bool is_one_too_many;
    int64_t left_s = INT64_MAX;

    if (!db_next(schedd->db, row))
        return left_s;
    *id = sqlite3_column_int64(row, 0);
    is_one_too_many =
        settings->history_jobs > 0 && sqlite3_column_int64(row, 2) > settings->history_jobs;
    if (is_one_too_many || settings->history_s > 0) {
        struct classad *ad = queue_parse_ad(schedd->queue, *id, db_text(row, 1));
        int64_t now_s = schedd_wall_s(schedd);
        int64_t age_s = now_s - classad_int_or(ad, "EnteredCurrentStatus", 0);

        /* A date far ahead comes from a clock that was wrong, and must not keep all later jobs. */
        left_s = is_one_too_many ? RETENTION_LEAST_S - ABS(age_s) : settings->history_s - age_s;
        classad_unref(ad);
    }
    db_done(row);
    return left_s;
}

void retention_apply(struct schedd *schedd)
{
    int64_t now_ms = schedd_now_ms(schedd);
    int64_t left_s = 0;
    job_id id = 0;

    if (!schedd_is_due(schedd, schedd->retention.due_ms) && now_ms < schedd->retention.look_ms)
        return;
    for (int count = 0; count < SLICE && (left_s = find_oldest(schedd, &id)) <= 0; count++) {
        db_write(schedd->db, "DELETE FROM history WHERE id = ?", DB_VALUES(DB_INT(id)));
        retention_review_cluster(schedd->db, job_id_cluster(id));
    }
    schedd->retention.look_ms = now_ms + LOOK_AGAIN_MS;
    if (left_s == INT64_MAX)
        schedd->retention.due_ms = INT64_MAX;
    else
        schedd->retention.due_ms =
            left_s <= 0 ? now_ms : now_ms + CLAMP(left_s, LOOK_AGAIN_MS / 1000, INT32_MAX) * 1000;
    if (left_s != INT64_MAX)
        schedd->world->wake(schedd->retention.due_ms, schedd->context);
}
