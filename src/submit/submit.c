/* submit.c - reads the statements, and carries out each `queue` with the macros as they then are.
 */
#include "submit/submit.h"

#include <string.h>

#include "config/host.h"
#include "config/statements.h"
#include "job/match_macros.h"
#include "submit/file_text.h"
#include "submit/item_slips.h"
#include "submit/jdl.h"
#include "submit/job_builder.h"
#include "submit/joined_cluster.h"
#include "submit/queue_items.h"
#include "submit/slips.h"

#define COMMAND_LINE "the command line"

struct submit {
    const struct submit_options *options;
    const struct submit_sink *sink;
    struct submit_sink warner; /* for those that only warn */
    struct macros *macros;
    struct job_builder *builder;
    struct slips *slips;
    bool met_queue;
    bool has_guessed; /* at which statements count, or at their items */
    int64_t jobs_made;
    char *executable;        /* as it was written for the open cluster */
    struct classad *cluster; /* NULL until a cluster is open */
    struct classad *changes; /* from it to the first job of this statement; NULL before that job */
    struct joined_cluster joined;
    int64_t cluster_id;
    bool awaits_id;
    int64_t process;
    int64_t step;
    int64_t row;
};

static const struct place built_in = { 0 };

/* Macros that are given */

char *submit_quote(const char *text)
{
    g_autofree char *for_machine = match_macros_quote(text);

    return macros_quote(for_machine);
}

static struct macro *define_number(struct macros *macros, const char *name, const int64_t *number)
{
    struct macro *macro = macros_push(macros, name, "", built_in);

    macro->number = number;
    macro->traits = MACRO_VARIES;
    return macro;
}

static void define_dates(struct macros *macros)
{
    static const char *const formats[][2] = {
        { "Year", "%Y" }, { "Month", "%m" }, { "Day", "%d" }, { "SUBMIT_TIME", "%s" }
    };
    g_autoptr(GDateTime) now = g_date_time_new_now_local();

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *text = g_date_time_format(now, formats[i][1]);

        macros_define(macros, formats[i][0], text, built_in);
    }
}

static void define_built_ins(struct submit *submit, const char *path)
{
    const struct host_distribution *distribution = host_distribution();
    g_autofree char *major = g_strdup_printf("%d", distribution->major);
    g_autofree char *version =
        g_strdup_printf("%d", distribution->major * 100 + distribution->minor);
    g_autofree char *file = submit_quote(path);
    const char *const texts[][2] = {
        { "JobId", "$(ClusterId).$(ProcId)" },
        { "SUBMIT_FILE", file },
        { "ARCH", host_arch() },
        { "OPSYS", HOST_OPSYS },
        { "OPSYSANDVER", distribution->name_and_major },
        { "OPSYSMAJORVER", major },
        { "OPSYSVER", version },
        { "IsLinux", "1" },
        { "IsWindows", "0" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        macros_define(submit->macros, texts[i][0], texts[i][1], built_in);
    define_dates(submit->macros);
    define_number(submit->macros, "Process", &submit->process);
    define_number(submit->macros, "ProcId", &submit->process);
    define_number(submit->macros, "Step", &submit->step);
    define_number(submit->macros, "Row", &submit->row);
    define_number(submit->macros, "ItemIndex", &submit->row);
}

/* The cluster's id is the same for all of its jobs, but is not known while the first is tried.
 * Returns whether anything has referred to it. */
static bool mark_cluster_id(struct submit *submit, unsigned traits)
{
    static const char *const names[] = { "Cluster", "ClusterId" };
    bool was_used = false;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        struct macro *macro = macros_find(submit->macros, names[i]);

        if (!macro)
            macro = define_number(submit->macros, names[i], &submit->cluster_id);
        for (; macro; macro = macro->hidden) {
            macro->traits = macro->number ? traits : macro->traits;
            was_used |= macro->used;
        }
    }
    return was_used;
}

static int define_all(struct submit *submit, char *const *assignments, const char *origin,
                      struct xp_error *err)
{
    struct place place = { .file = submit->options->are_presets ? NULL : origin };

    for (; assignments && *assignments; assignments++) {
        g_autofree char *name = NULL;
        g_autofree char *value = NULL;

        if (statements_split_assignment(*assignments, &name, &value, err) < 0)
            return place_wrap(place, err);
        macros_define(submit->macros, name, value, place);
    }
    return 0;
}

static int define_arguments(struct submit *submit, struct xp_error *err)
{
    const struct submit_activity *activity = submit->options->activity;
    g_autofree char *folder = activity ? submit_quote(activity->folder) : NULL;

    if (!activity)
        return 0;
    macros_set_argument(submit->macros, "FLOW_DIR", folder);
    for (char *const *each = activity->arguments; each && *each; each++) {
        const char *equals = strchrnul(*each, '=');
        g_autofree char *name = g_strndup(*each, equals - *each);
        g_autofree char *value = submit_quote(*equals ? equals + 1 : "");

        if (g_ascii_strcasecmp(name, "DOLLAR") == 0)
            return xp_fail(err, "$(%s) stands for a $, so a parameter cannot have that name", name);
        macros_set_argument(submit->macros, name, value)->traits =
            activity->is_trial ? MACRO_PROVISIONAL : 0;
    }
    return 0;
}

/* Trials */

static bool is_guessing(const struct submit *submit)
{
    return submit_is_trial(submit->options) &&
           (submit->has_guessed || submit->macros->traits & MACRO_PROVISIONAL);
}

/* Before the traits are cleared for a job. */
static void note_guesses(struct submit *submit)
{
    submit->has_guessed = is_guessing(submit);
}

/* Two jobs show what many would, and a count that is only a guess is taken for one. */
static void limit_trial(struct submit *submit, struct queue_statement *statement)
{
    statement->count = MIN(statement->count, is_guessing(submit) ? 1 : 2);
    if (statement->form != QUEUE_PLAIN)
        submit->has_guessed = is_guessing(submit) || statement->form == QUEUE_MATCHING;
}

/* Jobs */

static int fetch_id(void *context, struct xp_error *err)
{
    struct submit *submit = context;

    submit->awaits_id = false;
    mark_cluster_id(submit, 0);
    submit->cluster_id = submit->sink->reserve(submit->sink->context, err);
    return submit->cluster_id < 0 ? -1 : 0;
}

/* The job is tried before an id is asked for, so that a mistake uses none and starts no pool. If it
 * has no use for the id, it may stand as the cluster. */
static int try_job(struct submit *submit, struct xp_error *err)
{
    struct classad *trial;
    bool uses_id;

    mark_cluster_id(submit, MACRO_PROVISIONAL);
    trial = job_builder_first(submit->builder, err);
    uses_id = mark_cluster_id(submit, 0);
    if (!trial)
        return -1;
    if (submit->options->may_reserve_late && submit->jobs_made == 0 && !uses_id) {
        submit->cluster = g_steal_pointer(&trial);
        submit->awaits_id = true;
        mark_cluster_id(submit, MACRO_AWAITED);
    }
    classad_unref(trial);
    return 0;
}

static int open_cluster(struct submit *submit, struct xp_error *err)
{
    const struct submit_sink *sink = submit->sink;

    if (!submit->options->cluster && try_job(submit, err) < 0)
        return -1;
    if (!submit->cluster &&
        (fetch_id(submit, err) < 0 || !(submit->cluster = job_builder_first(submit->builder, err))))
        return -1;
    submit->changes = classad_new();
    submit->joined = (struct joined_cluster){ 0 };
    return sink->set_cluster(sink->context, submit->cluster, err);
}

/* Returns the next job's differences from the cluster, or NULL. */
static struct classad *build_job(struct submit *submit, struct xp_error *err)
{
    struct classad *job;
    struct classad *merged;

    if (submit->awaits_id && fetch_id(submit, err) < 0)
        return NULL;
    if (!submit->cluster)
        return open_cluster(submit, err) < 0 ? NULL : classad_new();
    if (!submit->changes) {
        if (!(job = job_builder_first(submit->builder, err)))
            return NULL;
        submit->changes = job_builder_difference(submit->cluster, job);
        classad_unref(job);
        return classad_ref(submit->changes);
    }
    job = job_builder_next(submit->builder, err);
    if (!job || classad_count(submit->changes) == 0)
        return job;
    merged = classad_copy(submit->changes);
    classad_update(merged, job);
    classad_unref(job);
    return merged;
}

static int check_room(const struct submit *submit, const struct queue_statement *statement,
                      int64_t items, struct xp_error *err)
{
    if (items == 0 || statement->count <= (SUBMIT_MAX_JOBS - submit->process) / items)
        return 0;
    return place_fail(statement->place, err, "a cluster holds at most %d jobs; split the work",
                      SUBMIT_MAX_JOBS);
}

static bool has_rivals(const struct submit *submit)
{
    return submit->options->activity && submit->options->activity->has_rivals;
}

static int refuse_count(const struct submit *submit, struct place place, const char *count,
                        struct xp_error *err)
{
    return place_fail(place, err, "%s must be one job, and this makes %s; use a parfor",
                      submit->options->activity->is_replica ? "an activity with replicas"
                                                            : "an entry of a catalogue",
                      count);
}

static int add_job(struct submit *submit, const struct classad *job, struct place place,
                   struct xp_error *err)
{
    if (submit->jobs_made > 0 && has_rivals(submit))
        return refuse_count(submit, place, "several", err);
    if (joined_cluster_add(&submit->joined, submit->cluster, job, err) < 0)
        return place_wrap(place, err);
    if (submit->sink->add_job(submit->sink->context, job, err) < 0)
        return -1;
    /* JDL has its own check, and no $(Process) to advise. Jobs that run as one may share files. */
    if (submit->met_queue && submit->joined.nodes == 0)
        slips_check_job(submit->slips, submit->cluster, job);
    return 0;
}

static int queue_steps(struct submit *submit, int64_t count, struct place place,
                       struct xp_error *err)
{
    for (submit->step = 0; submit->step < count; submit->step++, submit->process++) {
        struct classad *job = build_job(submit, err);
        int rc = job ? add_job(submit, job, place, err) : -1;

        classad_unref(job);
        if (rc < 0)
            return -1;
        submit->jobs_made++;
    }
    return 0;
}

/* Other items are text that the user wrote, but whoever made a file chose its name. */
static char *next_field(const struct queue_statement *statement, const char **rest, bool is_last)
{
    g_autofree char *field = queue_item_field(rest, is_last);

    return statement->form == QUEUE_MATCHING ? submit_quote(field) : g_steal_pointer(&field);
}

static void set_variables(struct submit *submit, const struct queue_statement *statement,
                          const struct queue_item *item)
{
    const char *rest = item->text;
    bool is_short = false;

    submit->row = item->row;
    for (char **name = statement->variables; *name; name++) {
        struct macro *macro = macros_find(submit->macros, *name);

        is_short = !rest;
        g_free(macro->value);
        macro->value = next_field(statement, &rest, !name[1]);
        macro->place = item->place;
    }
    item_slips_check(submit->builder, submit->macros, statement->variables, item, is_short);
}

/* A command may be wrong for only one item of thousands. */
static int blame_item(const struct queue_item *item, struct xp_error *err)
{
    struct xp_error where;

    place_fail(item->place, &where, "%.80s", item->text);
    return err ? xp_fail(err, "%.800s (for the item at %.200s)", err->text, where.text) : -1;
}

static int queue_each_item(struct submit *submit, const struct queue_statement *statement,
                           struct queue_items *items, struct xp_error *err)
{
    struct queue_item item;
    int rc;

    while ((rc = queue_items_next(items, &item, err)) > 0) {
        set_variables(submit, statement, &item);
        if (check_room(submit, statement, 1, err) < 0)
            return -1;
        if (queue_steps(submit, statement->count, statement->place, err) < 0)
            return *item.text && submit->macros->traits & MACRO_VARIES ? blame_item(&item, err)
                                                                       : -1;
    }
    return rc;
}

/* Another executable starts another cluster. It is the text that counts, not what it expands to. */
static void begin_statement(struct submit *submit)
{
    const struct macro *macro = macros_find(submit->macros, "executable");
    const char *executable = macro ? macro->value : NULL;

    g_clear_pointer(&submit->changes, classad_unref);
    if (g_strcmp0(executable, submit->executable) == 0)
        return;
    g_clear_pointer(&submit->cluster, classad_unref);
    g_free(submit->executable);
    submit->executable = g_strdup(executable);
    submit->process = 0;
}

static int run_statement(struct submit *submit, const struct queue_statement *statement,
                         struct xp_error *err)
{
    struct queue_items *items =
        queue_items_open(statement, submit->macros, submit->options->is_preview, err);
    int64_t made_before = submit->jobs_made;
    int rc;

    submit->has_guessed |= !items;
    if (!items)
        return -1;
    begin_statement(submit);
    job_builder_begin(submit->builder, statement->place, false);
    for (char **name = statement->variables; *name; name++) {
        struct macro *variable = macros_push(submit->macros, *name, "", built_in);

        variable->traits = MACRO_VARIES;
        variable->used = false;
        variable->is_item = statement->form != QUEUE_PLAIN;
    }
    rc = check_room(submit, statement, queue_items_known(items), err);
    if (rc == 0)
        rc = queue_each_item(submit, statement, items, err);
    if (rc == 0 && submit->jobs_made == made_before)
        slips_note_no_jobs(submit->slips, statement);
    else if (rc == 0)
        slips_check_variables(submit->slips, statement);
    for (char **name = statement->variables; *name; name++)
        macros_pop(submit->macros, *name);
    queue_items_close(items);
    return rc;
}

/* lines is NULL for a statement that is not in a file. */
static int queue(struct submit *submit, const char *text, struct place place, struct lines *lines,
                 struct xp_error *err)
{
    struct queue_statement statement = { .place = place };
    g_autofree char *expanded = NULL;
    int rc = -1;

    submit->met_queue = true;
    note_guesses(submit);
    if (define_all(submit, submit->options->appendices, "-append", err) == 0 &&
        (expanded = macros_expanded(submit->macros, text, place, err)) &&
        queue_statement_parse(&statement, expanded, lines, err) == 0) {
        if (submit_is_trial(submit->options))
            limit_trial(submit, &statement);
        rc = run_statement(submit, &statement, err);
    }
    queue_statement_clear(&statement);
    return rc;
}

/* The file */

static int on_queue(void *context, const char *rest, struct lines *lines, struct xp_error *err)
{
    struct submit *submit = context;

    if (submit->options->queue)
        return place_fail(lines_place(lines), err,
                          "the file has a queue statement, so -queue cannot give another");
    return queue(submit, rest, lines_place(lines), lines, err);
}

static void on_warning(void *context, const char *text)
{
    const struct submit *submit = context;

    if (!is_guessing(submit))
        submit->sink->warn(submit->sink->context, text);
}

static void on_assignment(void *context, const struct macro *macro, struct span span G_GNUC_UNUSED,
                          bool outermost G_GNUC_UNUSED)
{
    slips_check_assignment(((struct submit *)context)->slips, macro);
}

/* Whether no arguments could define it: nothing was passed over, and its name is written out. */
static bool is_surely_unknown(const struct submit *submit, const char *name,
                              const struct macro *within)
{
    g_autofree char *reference = NULL;

    if (!submit_is_trial(submit->options) || submit->has_guessed || !within)
        return false;
    reference = g_strdup_printf("$(%s)", name);
    return strstr(within->value, reference);
}

static void on_undefined(void *context, const char *name, const struct macro *within,
                         struct place place)
{
    struct submit *submit = context;
    struct xp_error warning;

    if (macros_find(submit->macros, name)) /* it meant its own earlier value */
        return;
    if (is_surely_unknown(submit, name, within)) {
        slips_word_unknown(submit->slips, name, within, place, &warning);
        submit->sink->warn(submit->sink->context, warning.text);
    } else {
        slips_note_undefined(submit->slips, name, within, place);
    }
    job_builder_note_undefined(submit->builder, name);
}

static int read_file(struct submit *submit, struct lines *lines, struct xp_error *err)
{
    const struct submit_options *options = submit->options;
    struct place file = { .file = lines_place(lines).file };
    struct statement_hooks hooks = {
        .keyword = "queue",
        .statement = on_queue,
        .assigned = on_assignment,
        .warn = on_warning,
        .context = submit,
        .only_reads_files = options->is_preview,
    };

    if (define_all(submit, options->definitions, COMMAND_LINE, err) < 0)
        return -1;
    slips_note_given(submit->slips, COMMAND_LINE);
    if (statements_read(submit->macros, lines, &hooks, err) < 0)
        return -1;
    if (options->queue &&
        queue(submit, options->queue, (struct place){ .file = "-queue" }, NULL, err) < 0)
        return -1;
    if (!submit->met_queue && options->text &&
        queue(submit, "", (struct place){ file.file, options->text_line }, NULL, err) < 0)
        return -1;
    if (!submit->met_queue)
        return place_fail(file, err, "there is no queue statement; add a last line `queue`");
    if (submit->jobs_made > 0)
        job_builder_warn_of_unused(submit->builder);
    else if (has_rivals(submit))
        return refuse_count(submit, (struct place){ file.file, options->text_line }, "none", err);
    return 0;
}

/* JDL */

static int on_jdl_job(void *context, struct place place, bool is_only_shown, struct xp_error *err)
{
    struct submit *submit = context;

    note_guesses(submit);
    g_clear_pointer(&submit->changes, classad_unref);
    job_builder_begin(submit->builder, place, is_only_shown);
    return queue_steps(submit, 1, place, err);
}

static int read_jdl(struct submit *submit, const char *text, const char *name, struct xp_error *err)
{
    const struct submit_options *options = submit->options;
    const struct jdl_target target = {
        .options = options,
        .sink = submit->sink,
        .macros = submit->macros,
        .is_dry_run = !options->is_for_real,
        .queue = on_jdl_job,
        .context = submit,
    };

    if (options->queue)
        return xp_fail(err, "%s is JDL, which takes no -queue; give it Parameters", name);
    if (define_all(submit, options->definitions, COMMAND_LINE, err) < 0 ||
        define_all(submit, options->appendices, "-append", err) < 0 ||
        jdl_submit(text, name, &target, err) < 0)
        return -1;
    job_builder_warn_of_unused(submit->builder);
    return 0;
}

static int read_text(struct submit *submit, const char *text, const char *name,
                     struct xp_error *err)
{
    struct lines *lines;
    int rc;

    if (!submit->options->text && file_text_is_jdl(text))
        return read_jdl(submit, text, name, err);
    lines = lines_of_text(text, strlen(text), name);
    lines_count_from(lines, submit->options->text_line);
    rc = read_file(submit, lines, err);
    lines_close(lines);
    return rc;
}

int submit_file(const char *path, const struct submit_options *options,
                const struct submit_sink *sink, struct xp_error *err)
{
    g_autofree char *text = options->text ? g_strconcat(options->text, "\n", NULL)
                                          : file_text_read(path, &options->around, err);
    struct submit submit = { .options = options,
                             .sink = sink,
                             .warner = { .warn = on_warning, .context = &submit },
                             .cluster_id = MAX(options->cluster, 1) };
    int rc;

    if (!text)
        return -1;
    submit.macros = macros_new(&options->around);
    define_built_ins(&submit, path);
    mark_cluster_id(&submit, 0);
    submit.builder = job_builder_new(submit.macros, path, options, &submit.warner);
    submit.slips = slips_new(submit.macros, &submit.warner);
    submit.macros->on_undefined = on_undefined;
    submit.macros->fetch_awaited = fetch_id;
    submit.macros->context = &submit;
    if ((rc = define_arguments(&submit, err)) < 0)
        place_wrap((struct place){ path, options->text_line }, err);
    else if ((rc = read_text(&submit, text, file_text_name(path), err)) < 0 && is_guessing(&submit))
        rc = 0;
    slips_free(submit.slips);
    classad_unref(submit.changes);
    classad_unref(submit.cluster);
    g_free(submit.executable);
    job_builder_free(submit.builder);
    macros_free(submit.macros);
    return rc;
}
