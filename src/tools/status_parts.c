#include "tools/status_parts.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "tools/job_failure.h"
#include "tools/lookup.h"
#include "workflow/rescue.h"

enum { TAIL_LINES = 5, TAIL_BYTES = 1000 };

struct classad *status_job_ad(struct client *client, job_id id)
{
    struct job_range range = { id, id };
    struct classad *ad = lookup_job(client, JOB_SOURCE_QUEUE, &range, 1, NULL);

    return ad ? ad : lookup_job(client, JOB_SOURCE_HISTORY, &range, 1, NULL);
}

/* The whole */

static const char *state_word(const struct snapshot *snapshot, const struct classad *ad)
{
    if (snapshot->halt.cause == WORKFLOW_REMOVED)
        return snapshot->has_ended ? "removed" : "removing";
    if (!snapshot->has_ended)
        return ad && classad_int_or(ad, "JobStatus", 0) == JOB_STATUS_HELD ? "held" : "running";
    if (snapshot->outline)
        return classad_lookup(snapshot->outline, "Failure") ? "failed" : "succeeded";
    if (snapshot->halt.cause == WORKFLOW_ABORTED)
        return "aborted";
    return engine_exit_code(snapshot->engine) == 0 ? "succeeded" : "failed";
}

static int64_t elapsed_ms(const struct classad *ad, bool has_ended)
{
    int64_t end_s = has_ended ? classad_int_or(ad, "EnteredCurrentStatus", 0) : xp_wall_ms() / 1000;

    return (CLAMP(end_s, 0, UINT32_MAX) - CLAMP(classad_int_or(ad, "QDate", 0), 0, end_s)) * 1000;
}

struct phrase status_elapsed(const struct classad *ad, bool has_ended)
{
    return phrase_duration(ad ? elapsed_ms(ad, has_ended) : 0);
}

void status_print_heading(FILE *out, struct client *client, const struct snapshot *snapshot)
{
    struct classad *ad = status_job_ad(client, job_id_make(snapshot->id, 0));
    g_autofree char *reason = ad ? classad_eval_string(ad, "HoldReason", NULL) : NULL;

    phrase_print_line(out, 0, "Workflow %d, %s: %s %s %s", snapshot->id,
                      snapshot->charter.list[CHARTER_FILES][0], state_word(snapshot, ad),
                      snapshot->has_ended || reason ? "after" : "for",
                      status_elapsed(ad, snapshot->has_ended).text);
    if (reason && !snapshot->has_ended)
        phrase_print_line(out, 0, "Held: %s", reason);
    classad_unref(ad);
}

json_t *status_json_heading(struct client *client, const struct snapshot *snapshot)
{
    struct classad *ad = status_job_ad(client, job_id_make(snapshot->id, 0));
    json_t *whole = json_pack("{s:i, s:o, s:s}", "id", snapshot->id, "file",
                              json_output_string(snapshot->charter.text[CHARTER_STEM]), "state",
                              state_word(snapshot, ad));

    classad_unref(ad);
    return whole;
}

void status_print_jobs(FILE *out, const struct snapshot *snapshot)
{
    if (!snapshot->has_ended)
        fprintf(out, "Jobs: %d running, %d idle, %d held\n", snapshot->running_jobs,
                snapshot->idle_jobs, snapshot->held_jobs);
}

void status_print_advice(FILE *out, const struct snapshot *snapshot)
{
    const struct charter *charter = &snapshot->charter;
    g_autofree char *path = rescue_path(charter, charter->number[CHARTER_NEXT_RESCUE]);
    g_autofree char *files = g_strjoinv(" ", charter->list[CHARTER_FILES]);

    if (!snapshot->has_ended || access(path, F_OK) < 0)
        return;
    fputc('\n', out);
    phrase_print_line(out, 0, "'xdag %s%s' resumes from %s, and runs only what is not done.",
                      charter->number[CHARTER_USE_DAG_DIR] ? "-usedagdir " : "", files,
                      strrchr(path, '/') + 1);
}

/* A job that failed */

/* NULL if it cannot be read. */
static char *tail_of(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char bytes[TAIL_BYTES];
    struct stat status;
    ssize_t count = -1;

    if (fd < 0)
        return NULL;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        count = pread(fd, bytes, sizeof bytes, MAX(status.st_size - TAIL_BYTES, 0));
    close(fd);
    return count < 0 ? NULL : g_utf8_make_valid(bytes, count);
}

void status_print_tail(FILE *out, int indent, const char *title, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    int count = (int)g_strv_length(lines);

    phrase_print_line(out, indent, count > 0 ? "%s ends:" : "%s is empty", title);
    for (int i = MAX(count - TAIL_LINES, 0); i < count; i++)
        phrase_print_line(out, indent + 2, "%s", lines[i]);
}

void status_print_stderr(FILE *out, int indent, struct client *client, job_id id,
                         const struct classad *remembered)
{
    struct classad *found = status_job_ad(client, id);
    const struct classad *ad = found ? found : remembered;
    g_autofree char *path = ad ? job_failure_stderr(ad) : NULL;
    g_autofree char *tail = path ? tail_of(path) : NULL;
    g_autofree char *title = g_strconcat("its stderr, ", path, ",", NULL);
    g_autofree char *reason = ad ? classad_eval_string(ad, "RemoveReason", NULL) : NULL;

    if (reason)
        phrase_print_line(out, indent, "the reason: %s", reason);
    if (tail)
        status_print_tail(out, indent, title, tail);
    else if (!reason)
        phrase_print_line(
            out, indent, path ? "%s cannot be read" : "its stderr was not kept; add `error = FILE`",
            title);
    classad_unref(found);
}
