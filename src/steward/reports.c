#include "steward/reports.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "steward/scripts.h"
#include "submit/file_text.h"
#include "wire/messages.h"
#include "workflow/flow_rescue.h"
#include "workflow/picture.h"
#include "workflow/rescue.h"

/* Without the schedd there is nobody to answer. */
static void fetch(struct steward *steward, struct snapshot *snapshot)
{
    if (!snapshot->graph &&
        (snapshot_find(snapshot, steward->client, steward->id, NULL, NULL) <= 0 ||
         snapshot_fetch_nodes(snapshot, steward->client, NULL) < 0))
        scripts_end_with_process();
}

static void store(struct steward *steward, const char *path, const GString *text)
{
    g_autoptr(GError) error = NULL;

    if (!g_file_set_contents_full(path, text->str, (gssize)text->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT, 0666, &error))
        steward_remark(steward, "Warning: cannot write %s: %s", path, error->message);
}

static char *dot_path(const struct charter *charter)
{
    const char *name = charter->text[CHARTER_DOT_FILE];
    char *path = NULL;

    if (!charter->number[CHARTER_DOT_IS_NUMBERED])
        return g_strdup(name);
    for (int number = 0; !path || access(path, F_OK) == 0; number++) {
        g_free(path);
        path = g_strdup_printf("%s.%d", name, number);
    }
    return path;
}

static void write_dot(struct steward *steward, const struct snapshot *snapshot)
{
    const char *header_path = steward->charter.text[CHARTER_DOT_HEADER];
    g_autofree char *path = dot_path(&steward->charter);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *header = NULL;
    struct xp_error err;

    if (*header_path &&
        !(header = file_text_read(header_path, &(struct surroundings){ "/", NULL }, &err)))
        steward_remark(steward, "Warning: %s", err.text);
    picture_dot(text, snapshot->graph, snapshot->engine, header ? header : "");
    store(steward, path, text);
}

static void write_pictures(struct steward *steward, enum report_kind kind,
                           struct snapshot *snapshot)
{
    const struct charter *charter = &steward->charter;
    int64_t now_s = xp_wall_ms() / 1000;

    if (*charter->text[CHARTER_STATUS_FILE]) {
        g_autoptr(GString) text = g_string_new(NULL);

        fetch(steward, snapshot);
        snapshot->has_ended = kind == REPORT_END;
        picture_status(text, snapshot, now_s,
                       snapshot->has_ended ? 0
                                           : now_s + charter->number[CHARTER_REPORT_INTERVAL_S]);
        store(steward, charter->text[CHARTER_STATUS_FILE], text);
    }
    if (*charter->text[CHARTER_DOT_FILE] &&
        (kind == REPORT_START || charter->number[CHARTER_DOT_UPDATES])) {
        fetch(steward, snapshot);
        write_dot(steward, snapshot);
    }
}

static int write_dag_rescue(struct steward *steward, struct snapshot *snapshot,
                            struct xp_error *err)
{
    fetch(steward, snapshot);
    return rescue_write(snapshot, err);
}

static int write_flow_rescue(struct steward *steward, struct snapshot *snapshot,
                             struct xp_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (snapshot_find(snapshot, steward->client, steward->id, NULL, NULL) <= 0 ||
        snapshot_fetch_outline(snapshot, steward->client, NULL) < 0)
        scripts_end_with_process();
    flow_rescue_add_heading(text, snapshot);
    if (snapshot_list_answers(snapshot, steward->client, flow_rescue_add_answer, text, NULL) < 0)
        scripts_end_with_process();
    return rescue_write_text(&steward->charter, text->str, err);
}

/* With its folder gone, there is nothing left to resume. */
static int write_rescue(struct steward *steward, struct snapshot *snapshot, struct xp_error *err)
{
    const struct charter *charter = &steward->charter;
    g_autofree char *path = rescue_path(charter, charter->number[CHARTER_NEXT_RESCUE]);
    g_autofree char *folder = g_path_get_dirname(path);

    if (charter->number[CHARTER_NEXT_RESCUE] == 0)
        return 0;
    if ((charter_is_flow(charter) ? write_flow_rescue : write_dag_rescue)(steward, snapshot, err) <
        0)
        return access(folder, F_OK) < 0 && errno == ENOENT ? 0 : -1;
    steward_remark(steward, "Writing Rescue DAG to %s...", path);
    return 0;
}

void reports_make(struct steward *steward, enum report_kind kind, bool needs_rescue)
{
    struct snapshot snapshot = { 0 };
    struct xp_error failure = { "" };
    struct xp_error warning = { "" };

    if (kind == REPORT_START)
        rescue_retire(&steward->charter, &warning);
    else if (kind == REPORT_END && !needs_rescue)
        rescue_spend(&steward->charter, &warning);
    else if (kind == REPORT_END && write_rescue(steward, &snapshot, &failure) == 0)
        *failure.text = '\0';
    if (*warning.text)
        steward_remark(steward, "Warning: %s", warning.text);
    write_pictures(steward, kind, &snapshot);
    frame_put_string(steward_begin(steward, MSG_REPORTED), failure.text);
    snapshot_clear(&snapshot);
}
