#include "schedd/retention.h"

#include "schedd/cluster_draft.h"
#include "schedd/queue.h"
#include "schedd/room.h"
#include "workflow/node.h"

enum { SLICE = 200, LOOK_AGAIN_MS = 60 * 1000, SPARE_MS = 60 * 60 * 1000 };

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

struct row {
    int64_t seq;
    job_id id;
    bool is_from_the_future; /* by a clock that was wrong; it must not keep all later jobs */
};

/* A row that cannot be read is as old as can be. */
static int64_t age_s(const struct schedd *schedd, const char *text)
{
    struct classad *ad = classad_parse(text, CLASSAD_NEW, NULL);
    int64_t ended_s = ad ? classad_int_or(ad, "EnteredCurrentStatus", 0) : 0;

    classad_unref(ad);
    return schedd_wall_s(schedd) - ended_s;
}

/* How long the job that ended first is still to be kept; INT64_MAX for as long as no more end. The
 * rows' numbers tell how many have ended since. */
static int64_t find_oldest(struct schedd *schedd, struct row *oldest)
{
    const struct schedd_settings *settings = &schedd->settings;
    sqlite3_stmt *row = db_read(schedd->db,
                                "SELECT seq, id, ad, (SELECT max(seq) FROM history) - seq + 1"
                                " FROM history WHERE seq > ? ORDER BY seq LIMIT 1",
                                DB_VALUES(DB_INT(schedd->retention.spared)));
    int64_t left_s = INT64_MAX;
    int64_t age;

    if (!db_next(schedd->db, row))
        return left_s;
    *oldest = (struct row){ sqlite3_column_int64(row, 0), .id = sqlite3_column_int64(row, 1) };
    age = age_s(schedd, db_text(row, 2));
    if (settings->history_jobs > 0 && sqlite3_column_int64(row, 3) > settings->history_jobs)
        left_s = RETENTION_LEAST_S - ABS(age);
    else if (settings->history_s > 0 && (oldest->is_from_the_future = age < -RETENTION_LEAST_S))
        left_s = 0;
    else if (settings->history_s > 0)
        left_s = settings->history_s - age;
    db_done(row);
    return left_s;
}

/* Its POST script is told of its jobs from the history. */
static bool is_of_a_node_under_way(struct db *db, job_id id)
{
    return db_read_int(db,
                       "SELECT 1 FROM clusters c JOIN workflows w ON w.id = c.workflow"
                       " JOIN nodes n ON n.id = (c.workflow << 32) + c.node"
                       " WHERE c.id = ? AND NOT w.ended AND n.cluster = c.id AND n.stage < ?",
                       DB_VALUES(DB_INT(job_id_cluster(id)), DB_INT(STAGE_SUCCEEDED)), 0);
}

static void drop_or_spare(struct schedd *schedd, const struct row *row)
{
    if (row->is_from_the_future || is_of_a_node_under_way(schedd->db, row->id) ||
        !room_allows_dropping(schedd, job_id_cluster(row->id))) {
        schedd->retention.spared = row->seq;
        return;
    }
    db_write(schedd->db, "DELETE FROM history WHERE seq = ?", DB_VALUES(DB_INT(row->seq)));
    retention_review_cluster(schedd->db, job_id_cluster(row->id));
}

void retention_apply(struct schedd *schedd)
{
    int64_t now_ms = schedd_now_ms(schedd);
    int64_t left_s = 0;
    struct row oldest = { 0 };

    if (!schedd_is_due(schedd, schedd->retention.due_ms) && now_ms < schedd->retention.look_ms)
        return;
    if (now_ms >= schedd->retention.respare_ms) {
        schedd->retention.spared = 0;
        schedd->retention.respare_ms = now_ms + SPARE_MS;
    }
    for (int count = 0; count < SLICE && (left_s = find_oldest(schedd, &oldest)) <= 0; count++)
        drop_or_spare(schedd, &oldest);
    schedd->retention.look_ms = now_ms + LOOK_AGAIN_MS;
    if (left_s == INT64_MAX)
        schedd->retention.due_ms = INT64_MAX;
    else
        schedd->retention.due_ms =
            left_s <= 0 ? now_ms : now_ms + CLAMP(left_s, LOOK_AGAIN_MS / 1000, INT32_MAX) * 1000;
    if (left_s != INT64_MAX)
        schedd->world->wake(schedd->retention.due_ms, schedd->context);
}
