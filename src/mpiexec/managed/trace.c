/* A viewer drops slices of one thread that overlap without nesting. Times come from corrected
 * clocks, so each lane keeps its own in order, and moves a start where it must. */
#include "mpiexec/managed/trace.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/error.h"

/* Viewers keep id 0 for the kernel, and expect no thread to have the id of another or of a process.
 */
enum { FIRST_PROCESS_ID = 1, FIRST_THREAD_ID = 1000 * 1000 };
enum { NO_RANK = -1, LONGEST_EVENT = 512 };

struct lane {
    char ids[40];     /* as JSON members */
    int rank;         /* whose life has begun and not ended */
    int64_t began_us; /* just before its first record, or a viewer may nest them wrongly */
    int64_t seen_us;  /* the lane's latest record */
    int64_t free_us;  /* the end of the life before */
};

struct member {
    int process_id;
    int load_percent; /* as last shown */
    GHashTable *lanes;
};

struct trace {
    GString *out;
    bool has_events;
    int lane_count;
    GHashTable *members;
};

static void begin_event(struct trace *trace)
{
    g_string_append(trace->out, trace->has_events ? ",\n" : "\n");
    trace->has_events = true;
}

/* For numbers and fixed words only. It allocates nothing, unlike g_string_append_printf(). */
XP_PRINTF(2, 3) static void put_event(struct trace *trace, const char *format, ...)
{
    char text[LONGEST_EVENT];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    begin_event(trace);
    g_string_append(trace->out, text);
}

/* Members and lanes */

static void member_free(void *data)
{
    struct member *member = data;

    g_hash_table_unref(member->lanes);
    g_free(member);
}

static struct member *member_of(struct trace *trace, int index)
{
    struct member *member = g_hash_table_lookup(trace->members, GINT_TO_POINTER(index));

    if (!member) {
        member = g_new0(struct member, 1);
        member->process_id = FIRST_PROCESS_ID + MAX(index, 0) % (FIRST_THREAD_ID - 1);
        member->lanes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(trace->members, GINT_TO_POINTER(index), member);
    }
    return member;
}

static struct lane *lane_of(struct trace *trace, struct member *member, int index)
{
    struct lane *lane = g_hash_table_lookup(member->lanes, GINT_TO_POINTER(index));

    if (!lane) {
        lane = g_new0(struct lane, 1);
        lane->rank = NO_RANK;
        snprintf(lane->ids, sizeof lane->ids, "\"pid\":%d,\"tid\":%d", member->process_id,
                 FIRST_THREAD_ID + trace->lane_count++);
        g_hash_table_insert(member->lanes, GINT_TO_POINTER(index), lane);
        put_event(trace,
                  "{\"ph\":\"M\",\"name\":\"thread_name\",%s,\"args\":{\"name\":\"lane %d\"}}",
                  lane->ids, index);
    }
    return lane;
}

void trace_name_member(struct trace *trace, int member, const char *machine, const char *site)
{
    g_autofree char *name =
        site && *site ? g_strdup_printf("%s (%s)", machine, site) : g_strdup(machine);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    json_auto_t *event = json_pack("{ss ss si s{ss}}", "ph", "M", "name", "process_name", "pid",
                                   member_of(trace, member)->process_id, "args", "name", valid);
    char *text = json_dumps(event, JSON_COMPACT);

    begin_event(trace);
    g_string_append(trace->out, text);
    free(text);
}

/* Ranks */

static void free_lane(struct lane *lane, int64_t end_us)
{
    lane->rank = NO_RANK;
    lane->free_us = lane->seen_us = end_us;
}

/* For a life whose END will never come. */
static void cut_life_short(struct trace *trace, struct lane *lane, int64_t time_us)
{
    int64_t end_us = MAX(time_us, lane->seen_us);

    if (lane->rank == NO_RANK)
        return;
    put_event(trace,
              "{\"ph\":\"X\",\"cat\":\"rank\",\"name\":\"rank %d\",%s,\"ts\":%" PRId64
              ",\"dur\":%" PRId64 ",\"args\":{\"status\":\"lost\",\"finished\":false}}",
              lane->rank, lane->ids, lane->began_us, end_us - lane->began_us);
    free_lane(lane, end_us);
}

static void cut_lives_short(struct trace *trace, struct member *member, int64_t time_us)
{
    GHashTableIter iter;
    void *lane;

    g_hash_table_iter_init(&iter, member->lanes);
    while (g_hash_table_iter_next(&iter, NULL, &lane))
        cut_life_short(trace, lane, time_us);
}

static void put_life(struct trace *trace, struct lane *lane, const struct record *end,
                     int64_t now_us)
{
    int64_t start_us = CLAMP(now_us - end->span_us, lane->free_us, lane->began_us);
    int status = (int)end->size;

    put_event(trace,
              "{\"ph\":\"X\",\"cat\":\"rank\",\"name\":\"rank %d\",%s,\"ts\":%" PRId64
              ",\"dur\":%" PRId64 ",\"args\":{\"cpu_us\":%" PRId64 ",\"waited_us\":%" PRId64
              ",\"status\":\"%s %d\",\"finished\":%s}}",
              end->rank, lane->ids, start_us, now_us - start_us, end->cpu_us, end->waited_us,
              WIFSIGNALED(status) ? "signal" : "exit",
              WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status),
              end->tag ? "true" : "false");
    free_lane(lane, now_us);
}

static void put_wait(struct trace *trace, const struct lane *lane, const struct record *record,
                     int64_t now_us)
{
    int64_t waited_us = MIN(record->waited_us, now_us - lane->seen_us);

    if (waited_us > 0)
        put_event(trace,
                  "{\"ph\":\"X\",\"cat\":\"wait\",\"name\":\"wait\",%s,\"ts\":%" PRId64
                  ",\"dur\":%" PRId64 ",\"args\":{\"peer\":%d}}",
                  lane->ids, now_us - waited_us, waited_us, record->peer);
}

static void put_message(struct trace *trace, const struct lane *lane, const struct record *record,
                        int64_t now_us)
{
    put_event(trace,
              "{\"ph\":\"i\",\"s\":\"t\",\"cat\":\"mpi\",\"name\":\"%s\",%s,\"ts\":%" PRId64
              ",\"args\":{\"peer\":%d,\"tag\":%d,\"bytes\":%" PRId64 ",\"cpu_us\":%" PRId64 "}}",
              record->kind == RECORD_SEND ? "send" : "receive", lane->ids, now_us, record->peer,
              record->tag, record->size, record->cpu_us);
}

static void put_call(struct trace *trace, const struct lane *lane, const struct record *record,
                     int64_t now_us)
{
    put_event(trace,
              "{\"ph\":\"i\",\"s\":\"t\",\"cat\":\"mpi\",\"name\":\"%s\",%s,\"ts\":%" PRId64
              ",\"args\":{\"cpu_us\":%" PRId64 "}}",
              record->kind == RECORD_INIT ? "init" : "finalize", lane->ids, now_us, record->cpu_us);
}

static void add_rank_record(struct trace *trace, struct lane *lane, const struct record *record)
{
    int64_t now_us = MAX(record->time_us, lane->seen_us);

    if (record->kind == RECORD_INIT || record->rank != lane->rank) {
        cut_life_short(trace, lane, 0);
        lane->rank = record->rank;
        now_us = MAX(now_us, lane->seen_us + 1);
        lane->began_us = now_us - 1;
        lane->seen_us = now_us;
    }
    if (record->kind == RECORD_RECEIVE)
        put_wait(trace, lane, record, now_us);
    if (record->kind == RECORD_END)
        put_life(trace, lane, record, now_us);
    else if (record->kind == RECORD_SEND || record->kind == RECORD_RECEIVE)
        put_message(trace, lane, record, now_us);
    else
        put_call(trace, lane, record, now_us);
    lane->seen_us = now_us;
}

/* Managers */

static void put_decision(struct trace *trace, const struct member *member, const char *name,
                         int64_t ranks, int64_t time_us)
{
    char args[48] = "";

    if (ranks >= 0)
        snprintf(args, sizeof args, "\"ranks\":%" PRId64, ranks);
    put_event(trace,
              "{\"ph\":\"i\",\"s\":\"p\",\"cat\":\"manager\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,"
              "\"ts\":%" PRId64 ",\"args\":{%s}}",
              name, member->process_id, member->process_id, time_us, args);
}

static void put_backup(struct trace *trace, const struct member *member, int rank, int64_t time_us)
{
    put_event(trace,
              "{\"ph\":\"i\",\"s\":\"p\",\"cat\":\"backup\",\"name\":\"backup of rank %d\","
              "\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 ",\"args\":{}}",
              rank, member->process_id, member->process_id, time_us);
}

static void put_queue(struct trace *trace, const struct member *member, const struct record *record,
                      int64_t time_us)
{
    put_event(trace,
              "{\"ph\":\"C\",\"name\":\"ranks\",\"pid\":%d,\"ts\":%" PRId64
              ",\"args\":{\"queued\":%" PRId64 ",\"blocked\":%d}}",
              member->process_id, time_us, record->size, record->peer);
}

/* A load of 0 is that of a record whose maker could not know it. */
static void put_load(struct trace *trace, struct member *member, int percent, int64_t time_us)
{
    if (percent <= 0 || percent == member->load_percent)
        return;
    member->load_percent = percent;
    put_event(trace,
              "{\"ph\":\"C\",\"name\":\"load\",\"pid\":%d,\"ts\":%" PRId64
              ",\"args\":{\"average\":%d.%02d}}",
              member->process_id, time_us, percent / 100, percent % 100);
}

/* The whole */

struct trace *trace_begin(GString *out)
{
    struct trace *trace = g_new0(struct trace, 1);

    trace->out = out;
    trace->members = g_hash_table_new_full(NULL, NULL, NULL, member_free);
    g_string_append_c(out, '[');
    return trace;
}

void trace_add(struct trace *trace, const struct record *record)
{
    struct member *member = member_of(trace, record->member);
    int64_t time_us = MAX(record->time_us, 0);

    switch (record->kind) {
    case RECORD_END:
    case RECORD_INIT:
    case RECORD_SEND:
    case RECORD_RECEIVE:
    case RECORD_FINALIZE:
        add_rank_record(trace, lane_of(trace, member, record->lane), record);
        break;
    case RECORD_JOIN:
        put_decision(trace, member, "joined", record->size, time_us);
        break;
    case RECORD_LOSS:
        cut_lives_short(trace, member, time_us);
        put_decision(trace, member, record->tag ? "site lost" : "lost", -1, time_us);
        break;
    case RECORD_MOVE:
        put_decision(trace, member, "gave ranks away", record->size, time_us);
        break;
    case RECORD_SITE_MOVE:
        put_decision(trace, member, "site gave ranks away", record->size, time_us);
        break;
    case RECORD_QUEUE:
        put_queue(trace, member, record, time_us);
        break;
    case RECORD_BACKUP:
        put_backup(trace, member, record->rank, time_us);
        break;
    default:
        return;
    }
    put_load(trace, member, record->load_percent, time_us);
}

void trace_end(struct trace *trace)
{
    GHashTableIter iter;
    void *member;

    if (!trace)
        return;
    g_hash_table_iter_init(&iter, trace->members);
    while (g_hash_table_iter_next(&iter, NULL, &member))
        cut_lives_short(trace, member, 0);
    g_string_append(trace->out, "\n]\n");
    g_hash_table_unref(trace->members);
    g_free(trace);
}
