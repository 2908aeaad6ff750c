#include "submit/job_builder.h"

#include <string.h>

#include "base/text.h"
#include "config/statements.h"
#include "submit/steps.h"

enum { MOST_UNUSED = 100 }; /* macros that are warned of */

struct step {
    void (*run)(struct draft *draft); /* it has this or the next */
    void (*run_with)(struct draft *draft, const void *argument);
    const void *argument;
    /* What it did for the first job */
    GPtrArray *written;
    bool varies;
    bool read_ad;
};

struct job_builder {
    struct draft draft;
    struct place statement;
    GArray *steps; /* after a first job, only those that may have to run again */
    struct classad *first;
};

/* These come before +Attr lines, whose macros may depend on them. */
static void (*const early_steps[])(struct draft *) = { step_universe, step_mpi_mode,
                                                       step_directory };

/* A step sees the attributes of those before it. Each attribute belongs to one step. */
static void (*const main_steps[])(struct draft *) = {
    step_constants,
    step_mpi_graph,
    step_machine_count,
    step_mpi,
    step_managed,
    step_container,
    step_executable,
    step_arguments,
    step_environment,
    step_input,
    step_output,
    step_error,
    step_log,
    step_transfer,
    step_cpus,
    step_memory,
    step_disk,
    step_gpus,
    step_custom_resources,
    step_hold,
    step_retries,
    step_signals,
    step_deferral,
    step_accounting,
    step_limits,
    step_notification,
    step_batch_name,
    step_lease,
};

static void (*const late_steps[])(struct draft *) = { step_rivals, step_overwrites,
                                                      step_requirements, step_unhonoured };

static void clear_step(void *step)
{
    g_ptr_array_unref(((struct step *)step)->written);
}

struct job_builder *job_builder_new(struct macros *macros, const char *path,
                                    const struct submit_options *options,
                                    const struct submit_sink *sink)
{
    struct job_builder *builder = g_new0(struct job_builder, 1);

    builder->draft = (struct draft){ options, path, .macros = macros, .sink = sink };
    draft_init(&builder->draft);
    builder->steps = g_array_new(FALSE, FALSE, sizeof(struct step));
    g_array_set_clear_func(builder->steps, clear_step);
    return builder;
}

void job_builder_free(struct job_builder *builder)
{
    classad_unref(builder->first);
    g_array_unref(builder->steps);
    draft_clear(&builder->draft);
    g_free(builder);
}

void job_builder_begin(struct job_builder *builder, struct place place, bool is_only_shown)
{
    builder->statement = place;
    builder->draft.is_only_shown = is_only_shown;
}

static void run_step(struct job_builder *builder, const struct step *step)
{
    struct draft *draft = &builder->draft;

    draft->place = builder->statement;
    draft->command = "queue";
    draft->syntax = CLASSAD_OLD;
    draft->read_ad = false;
    draft->undefined = NULL;
    draft->macros->traits = 0;
    if (step->run)
        step->run(draft);
    if (step->run_with)
        step->run_with(draft, step->argument);
    g_ptr_array_set_size(draft->scratch, 0);
}

static struct classad *finish_job(struct draft *draft, struct xp_error *err)
{
    draft->macros->work = 0;
    if (!draft->failed) {
        draft->macros->traits = 0;
        return g_steal_pointer(&draft->ad);
    }
    xp_fail(err, "%s", draft->error.text);
    g_clear_pointer(&draft->ad, classad_unref);
    return NULL;
}

/* The first job */

static void note_guesses(struct draft *draft, const GPtrArray *written)
{
    for (guint i = 0; i < written->len; i++)
        g_hash_table_add(draft->guessed, written->pdata[i]);
}

static void add_step(struct job_builder *builder, struct step step)
{
    struct draft *draft = &builder->draft;

    if (draft->failed)
        return;
    draft->written = step.written = g_ptr_array_new();
    run_step(builder, &step);
    draft->written = NULL;
    if (draft->guessed && draft->macros->traits & MACRO_PROVISIONAL)
        note_guesses(draft, step.written);
    step.varies = draft->macros->traits & MACRO_VARIES;
    step.read_ad = draft->read_ad;
    if (step.varies || step.read_ad)
        g_array_append_val(builder->steps, step);
    else
        clear_step(&step);
}

static void add_steps(struct job_builder *builder, void (*const *steps)(struct draft *),
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_step(builder, (struct step){ .run = steps[i] });
}

/* The attribute that a macro gives, or NULL. */
static char *attribute_of(const char *name)
{
    const size_t length = strlen(ATTRIBUTE_MACRO_PREFIX);
    bool gives_one = g_ascii_strncasecmp(name, ATTRIBUTE_MACRO_PREFIX, length) == 0 && name[length];

    return gives_one ? (char *)name + length : NULL;
}

static void step_attribute(struct draft *draft, const void *name)
{
    draft_override(draft, attribute_of(name),
                   draft_macro_text(draft, macros_find(draft->macros, name)));
}

static void add_attribute_steps(struct job_builder *builder)
{
    struct draft *draft = &builder->draft;

    for (guint i = 0; i < draft->giving_names->len; i++) {
        const char *name = draft->giving_names->pdata[i];
        char *attribute = attribute_of(name);

        if (!attribute || !macros_find(draft->macros, name))
            continue;
        if (draft->options->batch_name && g_ascii_strcasecmp(attribute, "JobBatchName") == 0)
            continue; /* the option beats even this */
        g_hash_table_add(draft->overridden, attribute);
        add_step(builder, (struct step){ .run_with = step_attribute, .argument = name });
    }
}

static void find_giving_names(struct draft *draft)
{
    for (; draft->names_seen < draft->macros->names->len; draft->names_seen++) {
        char *name = draft->macros->names->pdata[draft->names_seen];

        if (attribute_of(name) ||
            g_ascii_strncasecmp(name, REQUEST_COMMAND_PREFIX, strlen(REQUEST_COMMAND_PREFIX)) == 0)
            g_ptr_array_add(draft->giving_names, name);
    }
}

struct classad *job_builder_first(struct job_builder *builder, struct xp_error *err)
{
    struct draft *draft = &builder->draft;

    find_giving_names(draft);
    draft_commands(draft); /* or each statement would add them all again */
    g_array_set_size(builder->steps, 0);
    g_hash_table_remove_all(draft->watched);
    g_hash_table_remove_all(draft->overridden);
    draft->ad = classad_new();
    add_steps(builder, early_steps, G_N_ELEMENTS(early_steps));
    add_attribute_steps(builder);
    add_steps(builder, main_steps, G_N_ELEMENTS(main_steps));
    for (const struct plain_command *row = plain_commands; row->attribute; row++)
        add_step(builder, (struct step){ .run_with = step_plain, .argument = row });
    add_steps(builder, late_steps, G_N_ELEMENTS(late_steps));
    classad_unref(builder->first);
    builder->first = finish_job(draft, err);
    return builder->first ? classad_ref(builder->first) : NULL;
}

/* Later jobs */

/* Drops what the step set as it was, and tells whether another step looks at the rest. */
static bool keep_changes(struct job_builder *builder, size_t from)
{
    struct classad *job = builder->draft.ad;
    bool is_watched = false;

    for (size_t i = classad_count(job); i-- > from;) {
        const char *name = classad_name_at(job, i);
        const struct classad_expr *before = classad_lookup(builder->first, name);

        if (before && classad_expr_equal(before, classad_expr_at(job, i)))
            classad_remove(job, name);
        else
            is_watched |= g_hash_table_contains(builder->draft.watched, name);
    }
    return is_watched;
}

struct classad *job_builder_next(struct job_builder *builder, struct xp_error *err)
{
    struct draft *draft = &builder->draft;
    bool watched_changed = false;

    draft->ad = classad_new();
    classad_chain(draft->ad, builder->first);
    for (guint i = 0; i < builder->steps->len && !draft->failed; i++) {
        const struct step *step = &g_array_index(builder->steps, struct step, i);
        size_t count = classad_count(draft->ad);

        if (!step->varies && !watched_changed)
            continue;
        for (guint each = 0; each < step->written->len; each++) {
            if (step->run_with == step_attribute ||
                !g_hash_table_contains(draft->overridden, step->written->pdata[each]))
                classad_set(draft->ad, step->written->pdata[each], draft->absent);
        }
        run_step(builder, step);
        watched_changed |= keep_changes(builder, count);
    }
    classad_chain(draft->ad, NULL);
    return finish_job(draft, err);
}

struct classad *job_builder_difference(const struct classad *from, const struct classad *to)
{
    struct classad *changes = classad_new();

    for (size_t i = 0; i < classad_count(to); i++) {
        const struct classad_expr *before = classad_lookup(from, classad_name_at(to, i));

        if (!before || !classad_expr_equal(before, classad_expr_at(to, i)))
            classad_set(changes, classad_name_at(to, i), classad_expr_at(to, i));
    }
    for (size_t i = 0; i < classad_count(from); i++) {
        if (!classad_lookup(to, classad_name_at(from, i)))
            classad_set_text(changes, classad_name_at(from, i), "undefined", CLASSAD_NEW, NULL);
    }
    return changes;
}

/* Warnings */

void job_builder_warn(struct job_builder *builder, struct place place, const char *format, ...)
{
    va_list args;

    builder->draft.place = place;
    builder->draft.command = "queue";
    va_start(args, format);
    draft_vwarn(&builder->draft, format, args);
    va_end(args);
}

void job_builder_note_undefined(struct job_builder *builder, const char *name)
{
    builder->draft.undefined = g_intern_string(name);
    builder->draft.undefined_in = builder->draft.command;
}

static void warn_of_unused(struct draft *draft, const struct macro *macro)
{
    struct xp_nearest nearest = { .word = macro->name };
    g_autoptr(GList) commands = g_hash_table_get_keys(draft_commands(draft));

    commands = g_list_sort(commands, (GCompareFunc)strcmp); /* so that ties end the same way */
    for (const GList *each = commands; each; each = each->next)
        xp_nearest_offer(&nearest, each->data);
    draft->place = macro->place;
    draft->command = macro->name;
    if (macros_find_argument(draft->macros, macro->name))
        draft_warn(draft, "this has no effect, since $(%s) is always the activity's parameter",
                   macro->name);
    else if (g_hash_table_contains(draft->commands, macro->name) || attribute_of(macro->name))
        draft_warn(draft, "%s has no effect: it is overridden, or follows the last queue statement",
                   macro->name);
    else if (nearest.best)
        draft_warn(draft, "%s is not a command (did you mean %s?)", macro->name, nearest.best);
    else
        draft_warn(draft, "%s is not a command of xpool, and nothing refers to it", macro->name);
}

/* For when the file is submitted on its own. One that builds on the argument is meant to count. */
static bool is_default(const struct macros *macros, const struct macro *macro)
{
    const char *reference = strchr(macro->value, '$');

    return macros_find_argument(macros, macro->name) &&
           !(reference && strcasestr(reference, macro->name));
}

void job_builder_warn_of_unused(struct job_builder *builder)
{
    const struct macros *macros = builder->draft.macros;

    for (guint i = 0, told = 0; i < macros->names->len && told < MOST_UNUSED; i++) {
        const struct macro *macro = macros_find(macros, macros->names->pdata[i]);

        if (macro && macro->place.file && !macro->used && !is_default(macros, macro)) {
            warn_of_unused(&builder->draft, macro);
            told++;
        }
    }
}
