#include "submit/slips.h"

#include <string.h>

#include "base/text.h"
#include "classad/inspect.h"
#include "job/managed.h"

#define IS_EMPTY "$(%s) is not defined, so it is empty"

enum { SHORTEST_PREFIX = 4, MOST_UNDEFINED = 100 };

static const struct {
    const char *attribute;
    const char *command;
} streams[] = {
    { "Out", "output" },          { "Err", "error" },
    { MPI_TRACE, "mpi_trace" },   { MPI_RECORD_GRAPH, "mpi_record_graph" },
    { MPI_RESCUE, "mpi_rescue" },
};

struct slips {
    struct macros *macros;
    const struct submit_sink *sink;
    GHashTable *undefined; /* the names that were judged */
    const char *stray;     /* the first of those that is like no other */
    GHashTable *named;     /* the macros that a warning has pointed to, in lower case */
    GHashTable *given;     /* values from the command line, by a name that macros owns */
    /* Comparing with these two finds most shared streams, in constant memory. */
    struct job_seen {
        struct classad *cluster;
        struct classad *changes;
    } first, previous;
    bool cluster_names_a_file; /* for a stream; the cluster is the previous job's */
    bool sharing_reported;
};

XP_PRINTF(3, 4)
static void warn(const struct slips *slips, struct place place, const char *format, ...)
{
    struct xp_error warning;
    va_list args;

    va_start(args, format);
    place_vfail(place, &warning, format, args);
    va_end(args);
    slips->sink->warn(slips->sink->context, warning.text);
}

/* Macros */

static void offer_argument(void *name, void *macro G_GNUC_UNUSED, void *nearest)
{
    xp_nearest_offer(nearest, name);
}

static const char *guess_macro(const struct macros *macros, const char *name,
                               const struct macro *within)
{
    struct xp_nearest nearest = { .word = name };
    const char *longer = NULL;

    if (macros->arguments)
        g_hash_table_foreach(macros->arguments, offer_argument, &nearest);
    for (guint i = 0; i < macros->names->len; i++) {
        const char *known = macros->names->pdata[i];
        const struct macro *macro = macros_find(macros, known);

        if (!macro || macro == within)
            continue;
        xp_nearest_offer(&nearest, known);
        if (!longer && !macro->place.file && strlen(name) >= SHORTEST_PREFIX &&
            g_ascii_strncasecmp(name, known, strlen(name)) == 0)
            longer = known;
    }
    return nearest.best ? nearest.best : longer;
}

/* Leaving a macro undefined is a common way to make it optional, so only a near miss is told. */
void slips_note_undefined(struct slips *slips, const char *name, const struct macro *within,
                          struct place place)
{
    const char *guess;

    if (g_hash_table_size(slips->undefined) == MOST_UNDEFINED ||
        !g_hash_table_add(slips->undefined, g_ascii_strdown(name, -1)))
        return;
    if (!(guess = guess_macro(slips->macros, name, within))) {
        slips->stray = slips->stray ? slips->stray : g_intern_string(name);
        return;
    }
    warn(slips, place, IS_EMPTY " (did you mean $(%s)?)", name, guess);
    g_hash_table_add(slips->named, g_ascii_strdown(guess, -1));
}

void slips_word_unknown(const struct slips *slips, const char *name, const struct macro *within,
                        struct place place, struct xp_error *warning)
{
    const char *guess = guess_macro(slips->macros, name, within);

    if (guess)
        place_fail(place, warning, IS_EMPTY " (did you mean $(%s)?)", name, guess);
    else
        place_fail(place, warning,
                   IS_EMPTY
                   "; make it a parameter of the activity, or write $(%s:) if it is optional",
                   name, name);
}

void slips_note_given(struct slips *slips, const char *origin)
{
    for (guint i = 0; i < slips->macros->names->len; i++) {
        char *name = slips->macros->names->pdata[i];
        const struct macro *macro = macros_find(slips->macros, name);

        if (macro && g_strcmp0(macro->place.file, origin) == 0)
            g_hash_table_insert(slips->given, name, g_strdup(macro->value));
    }
}

void slips_check_assignment(struct slips *slips, const struct macro *macro)
{
    const char *given = g_hash_table_lookup(slips->given, macro->name);
    const char *reference = strchr(macro->value, '$');

    if (given && !macro->used && strcmp(given, macro->value) != 0 &&
        !(reference && strcasestr(reference, macro->name)))
        warn(slips, macro->place,
             "this replaces %s=%.80s from the command line; put -append before that to make it win",
             macro->name, given);
    g_hash_table_remove(slips->given, macro->name);
}

/* Streams */

static const char *text_of(struct job_seen job, const char *attribute)
{
    const struct classad_expr *expr = classad_lookup(job.changes, attribute);

    if (!expr)
        expr = classad_lookup(job.cluster, attribute);
    return expr ? classad_as_string(expr) : NULL;
}

static bool shares_stream(struct job_seen job, struct job_seen earlier, const char *attribute)
{
    const char *name = text_of(job, attribute);

    return name && !g_str_has_prefix(name, "/dev/") &&
           g_strcmp0(name, text_of(earlier, attribute)) == 0 && !strstr(name, "$$(") &&
           (*name == '/' || g_strcmp0(text_of(job, "Iwd"), text_of(earlier, "Iwd")) == 0);
}

static void remember(struct job_seen *kept, struct job_seen job)
{
    classad_unref(kept->cluster);
    classad_unref(kept->changes);
    *kept =
        job.cluster ? (struct job_seen){ classad_ref(job.cluster), classad_ref(job.changes) } : job;
}

static bool names_a_file(const struct classad *ad)
{
    for (size_t i = 0; i < classad_count(ad); i++) {
        for (size_t each = 0; each < G_N_ELEMENTS(streams); each++) {
            const char *name = strcasecmp(classad_name_at(ad, i), streams[each].attribute) == 0
                                   ? classad_as_string(classad_expr_at(ad, i))
                                   : NULL;

            if (name && !g_str_has_prefix(name, "/dev/"))
                return true;
        }
    }
    return false;
}

void slips_check_job(struct slips *slips, const struct classad *cluster,
                     const struct classad *changes)
{
    struct job_seen job = { (struct classad *)cluster, (struct classad *)changes };
    bool may_share;

    if (cluster != slips->previous.cluster)
        slips->cluster_names_a_file = names_a_file(cluster);
    may_share = slips->first.cluster && (slips->cluster_names_a_file || names_a_file(changes));
    for (size_t i = 0; i < G_N_ELEMENTS(streams) && may_share && !slips->sharing_reported; i++) {
        const char *attribute = streams[i].attribute;
        const struct macro *line;

        if (!shares_stream(job, slips->previous, attribute) &&
            !shares_stream(job, slips->first, attribute))
            continue;
        line = macros_find(slips->macros, streams[i].command);
        warn(slips, line ? line->place : (struct place){ 0 },
             "several jobs have the %s %.200s and will overwrite each other's; put $(Process) in "
             "its name",
             streams[i].command, text_of(job, attribute));
        slips->sharing_reported = true;
    }
    remember(slips->first.cluster ? &slips->previous : &slips->first, job);
    if (!slips->previous.cluster)
        remember(&slips->previous, job);
}

/* Statements */

void slips_note_no_jobs(struct slips *slips, const struct queue_statement *statement)
{
    const struct queue_slice *slice = &statement->slice;
    const char *within = slice->start != 0 || slice->end != INT64_MAX ? " within the slice" : "";
    g_autoptr(GString) written = g_string_new(NULL);

    for (guint i = 0; i < statement->list->len; i++)
        g_string_append_printf(written, " %s",
                               g_array_index(statement->list, struct queue_line, i).text);
    if (statement->count == 0)
        warn(slips, statement->place, "this makes no jobs, because its count is 0");
    else if (statement->form == QUEUE_MATCHING)
        warn(slips, statement->place, "this makes no jobs: %s%s matches %.200s",
             statement->match == MATCH_FILES         ? "no file"
             : statement->match == MATCH_DIRECTORIES ? "no folder"
                                                     : "nothing",
             within, g_strstrip(written->str));
    else
        warn(slips, statement->place, "this makes no jobs: %.200s has no items%s",
             statement->source ? statement->source : "the list", within);
}

void slips_check_variables(struct slips *slips, const struct queue_statement *statement)
{
    for (char **name = statement->variables; statement->form != QUEUE_PLAIN && *name; name++) {
        if (**name == '_' || macros_find(slips->macros, *name)->used ||
            !g_hash_table_add(slips->named, g_ascii_strdown(*name, -1)))
            continue;
        if (slips->stray)
            warn(slips, statement->place,
                 "the queue variable $(%s) is not used, and $(%s) is not defined; are they meant "
                 "to be the same?",
                 *name, slips->stray);
        else
            warn(slips, statement->place, "the queue variable $(%s) is not used", *name);
    }
}

struct slips *slips_new(struct macros *macros, const struct submit_sink *sink)
{
    struct slips *slips = g_new(struct slips, 1);

    *slips = (struct slips){
        .macros = macros,
        .sink = sink,
        .undefined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .given = macros_name_table(g_free),
    };
    return slips;
}

void slips_free(struct slips *slips)
{
    remember(&slips->first, (struct job_seen){ 0 });
    remember(&slips->previous, (struct job_seen){ 0 });
    g_hash_table_unref(slips->undefined);
    g_hash_table_unref(slips->named);
    g_hash_table_unref(slips->given);
    g_free(slips);
}
