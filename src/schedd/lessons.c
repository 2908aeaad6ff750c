#include "schedd/lessons.h"

#include "schedd/avoidance.h"
#include "schedd/growth.h"
#include "schedd/queue.h"

/* NULL if there is none. */
static struct classad *ended_job(struct schedd *schedd, job_id id)
{
    sqlite3_stmt *row =
        db_read(schedd->db, "SELECT ad FROM history WHERE id = ?", DB_VALUES(DB_INT(id)));
    struct classad *ad;

    if (!db_next(schedd->db, row))
        return NULL;
    ad = queue_parse_ad(schedd->queue, id, db_text(row, 0));
    db_done(row);
    return ad;
}

static bool have_one_owner(const struct classad *a, const struct classad *b)
{
    return classad_expr_equal(classad_lookup(a, "Owner"), classad_lookup(b, "Owner"));
}

void lessons_apply(struct schedd *schedd, struct classad *job, job_id earlier)
{
    struct classad *past = ended_job(schedd, earlier);

    if (past && have_one_owner(job, past)) {
        g_autofree char *host = classad_eval_string(past, LAST_POOL_HOST, NULL);

        growth_carry_over(job, past);
        avoidance_carry_over(job, past, host);
    }
    classad_unref(past);
}
