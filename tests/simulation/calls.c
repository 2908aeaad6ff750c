#include "simulation/calls.h"

#include <string.h>

#include "simulation/story.h"
#include "simulation/tally.h"
#include "simulation/trail.h"

#define PLACE_LABEL CALL_PLACE " = \""

struct call {
    const struct work *work;
    char *place;
    const struct part *part;
    bool may_be_left_out; /* of a rescue file, since an exception may have caused it */
    GArray *values;       /* of the runs that were recorded as its successes */
    bool has_failed;

    /* In the latest run of its flow that has queued it */
    const struct cluster *flow;
    const struct cluster *cluster;
    int tries;
    int failures;
    bool try_has_failure;
    bool has_succeeded;
};

static GQueue calls;

static struct call *find(const struct work *work, const char *place)
{
    for (const GList *each = calls.head; each; each = each->next) {
        struct call *call = each->data;

        if (call->work == work && g_str_equal(call->place, place))
            return call;
    }
    return NULL;
}

static const char *digits_of(const struct call *call)
{
    return call->place + strlen(TOP_PLACE);
}

static struct call *call_new(const struct work *work, const char *place)
{
    struct call *call = g_new(struct call, 1);

    *call = (struct call){ work, g_strdup(place), work->plot,
                           .values = g_array_new(FALSE, FALSE, sizeof(int64_t)) };
    for (const char *digit = digits_of(call); *digit; digit++) {
        int index = *digit - '0';

        if (call->part->kind == PART_TRY)
            call->may_be_left_out |=
                index == TRY_FINALLY || (index == TRY_CATCH && call->part->throws_on);
        call->part = part_child(call->part, index);
    }
    g_queue_push_tail(&calls, call);
    return call;
}

static bool has_jobs(const struct call *call)
{
    for (int proc = 0; proc < call->cluster->size; proc++) {
        if (!((struct job *)call->cluster->jobs->pdata[proc])->is_recorded)
            return true;
    }
    return false;
}

/* Widths */

/* Of the part above that call whose place has this length: how many children have jobs. */
static int count_busy_children(const struct call *below, size_t length)
{
    unsigned children = 0;

    for (const GList *each = calls.head; each; each = each->next) {
        const struct call *call = each->data;

        if (call->flow == below->flow && strncmp(call->place, below->place, length) == 0 &&
            has_jobs(call))
            children |= 1U << (call->place[length] - '0');
    }
    return __builtin_popcount(children);
}

static void check_widths(const struct call *call)
{
    const struct part *part = call->work->plot;

    for (const char *digit = digits_of(call); *digit; part = part_child(part, *digit++ - '0')) {
        int length = (int)(digit - call->place);
        int width = !part->is_parallel ? 1 : part->width ? part->width : part->count;
        int count = count_busy_children(call, length);

        if (count > width)
            story_fail("in work %d, %d children of %.*s have jobs, where %d may",
                       call->work->number, count, length, call->place, width);
        if (count > 1 && count == part->width)
            TALLY("Flow: a width was reached");
    }
}

/* Tries */

static char *place_of(const struct cluster *cluster, struct db *db)
{
    sqlite3_stmt *row =
        db_read(db, "SELECT ad FROM cluster_ads WHERE id = ?", DB_VALUES(DB_INT(cluster->id)));
    const char *label = db_next(db, row) ? strstr(db_text(row, 0), PLACE_LABEL) : NULL;
    const char *start = label ? label + strlen(PLACE_LABEL) : "";
    char *place = g_strndup(start, strcspn(start, "\""));

    db_done(row);
    if (!g_str_has_prefix(place, TOP_PLACE))
        story_fail("cluster %d lacks its call's argument", cluster->id);
    return place;
}

static void check_is_due(const struct call *call)
{
    const struct work *work = call->work;

    if (call->tries > 0 &&
        (call->has_succeeded || has_jobs(call) || call->tries > call->part->retries))
        story_fail("in work %d, %s is queued again", work->number, call->place);
    if (call->values->len > 0 && !call->may_be_left_out && !work->may_be_forced)
        story_fail("in work %d, %s had succeeded, and is not in the rescue file", work->number,
                   call->place);
    if (call->tries > 0)
        TALLY("Flow: a call was tried again");
}

void calls_note_cluster(struct cluster *cluster, struct db *db)
{
    const struct work *work = cluster->work;
    g_autofree char *place = place_of(cluster, db);
    struct call *call = find(work, place);

    story("takes cluster %d for the call %s", cluster->id, place);
    call = call ? call : call_new(work, place);
    if (call->flow != work->cluster) {
        call->flow = work->cluster;
        call->tries = call->failures = 0;
        call->has_succeeded = false;
    }
    check_is_due(call);
    call->tries++;
    call->try_has_failure = false;
    call->cluster = cluster;
    cluster->call = call;
    check_widths(call);
}

/* Ends */

static bool is_answered(const struct call *call, struct db *db)
{
    struct job_range range = job_range_of_cluster(call->flow->id);
    g_autofree char *quoted = g_strdup_printf("\"%s\"", call->place);

    return db_read_int(db,
                       "SELECT count(*) FROM answers"
                       " WHERE id BETWEEN ? AND ? AND instr(arguments, ?) AND NOT is_failure",
                       DB_VALUES(DB_INT(range.first), DB_INT(range.last), DB_TEXT(quoted)), 0);
}

static void note_success(struct call *call, const struct job *job, struct db *db)
{
    int64_t value = job_run_number(job, job->attempt);

    if (call->has_succeeded)
        story_fail("in work %d, two rivals of %s succeed", call->work->number, call->place);
    if (!is_answered(call, db) && !call->work->may_be_forced)
        story_fail("in work %d, the result of %s is not in the commit of its job's end",
                   call->work->number, call->place);
    g_array_append_val(call->values, value);
    call->has_succeeded = true;
}

static void check_trail(const struct job *flow, struct db *db)
{
    sqlite3_stmt *row =
        db_read(db, "SELECT ad FROM outlines WHERE id = ?", DB_VALUES(DB_INT(flow->cluster->id)));

    if (!db_next(db, row))
        story_fail("the flow " JOB_FORMAT " ends without an outline", JOB_PARTS(flow));
    trail_check(flow, db_text(row, 0));
    db_done(row);
}

void calls_note_outcome(const struct job *job, struct db *db)
{
    struct call *call = job->cluster->call;

    if (job->cluster->is_workflow && !(job->may_be_forced && job->result == RESULT_IS_REMOVAL))
        check_trail(job, db);
    if (!call || call->cluster != job->cluster)
        return;
    if (job->result == RESULT_IS_SUCCESS)
        note_success(call, job, db);
    if (job->result == RESULT_IS_SUCCESS && call->try_has_failure)
        TALLY("Flow: a replica succeeded after another had failed");
    call->try_has_failure |= job->result == RESULT_IS_FAILURE || job->is_unwanted;
    if (call->try_has_failure && !call->has_succeeded && !has_jobs(call))
        call->has_failed |= ++call->failures > call->part->retries;
}

bool calls_have_given(const struct work *work, const char *place, int64_t value)
{
    const struct call *call = find(work, place);

    for (guint i = 0; call && i < call->values->len; i++) {
        if (g_array_index(call->values, int64_t, i) == value)
            return true;
    }
    return false;
}

bool calls_have_failed(const struct work *work, const char *place)
{
    const struct call *call = find(work, place);

    return call && call->has_failed;
}

/* Crashes */

enum { WITHIN_TRY = 2 * PART_TRY, WITHIN_PROCESS = WITHIN_TRY + MOST_CHILDREN, WITHIN_KINDS };

static unsigned parts_above(const struct call *call)
{
    const struct part *part = call->work->plot;
    unsigned kinds = 0;

    for (const char *digit = digits_of(call); *digit; part = part_child(part, *digit++ - '0'))
        kinds |= 1U << (part->kind == PART_PROCESS ? WITHIN_PROCESS
                        : part->kind == PART_TRY   ? WITHIN_TRY + *digit - '0'
                                                   : 2 * (int)part->kind + part->is_parallel);
    return kinds;
}

void calls_note_crash(const struct host *host)
{
    static struct tally crashes[WITHIN_KINDS] AMONG_TALLIES = {
        { "Flow: a schedd crashed within block", 0 },
        { "Flow: a schedd crashed within par", 0 },
        { "Flow: a schedd crashed within switch", 0 },
        { "Flow: a schedd crashed within parswitch", 0 },
        { "Flow: a schedd crashed within for", 0 },
        { "Flow: a schedd crashed within parfor", 0 },
        { "Flow: a schedd crashed within while", 0 },
        { "Flow: a schedd crashed within parwhile", 0 },
        { "Flow: a schedd crashed within try", 0 },
        { "Flow: a schedd crashed within catch", 0 },
        { "Flow: a schedd crashed within finally", 0 },
        { "Flow: a schedd crashed within a process", 0 },
    };
    unsigned kinds = 0;

    for (const GList *each = calls.head; each; each = each->next) {
        const struct call *call = each->data;

        kinds |= call->work->host == host && has_jobs(call) ? parts_above(call) : 0;
    }
    for (int kind = 0; kind < WITHIN_KINDS; kind++)
        crashes[kind].count += kinds >> kind & 1;
}
