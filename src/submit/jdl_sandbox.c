/* A job finds a sandbox's files by their last names alone, wherever they came from. */
#include "submit/jdl_sandbox.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "config/value_text.h"

#define FILE_SCHEME "file://"

/* Jobs that share an output nearly always do so from the start. */
enum { MOST_OUTPUTS_NOTED = 100000 };

struct sandbox {
    struct jdl_ad *job;
    const char *name;
    GPtrArray *paths;
    GHashTable *by_last_name;
};

static struct sandbox sandbox_of(struct jdl_ad *job, const char *name)
{
    return (struct sandbox){ job, name, g_ptr_array_new(),
                             g_hash_table_new(g_str_hash, g_str_equal) };
}

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash && slash[1] ? slash + 1 : path;
}

static bool is_url(const char *path)
{
    return strstr(path, "://") && g_uri_peek_scheme(path);
}

static void add_path(struct sandbox *sandbox, const char *path)
{
    struct jdl_ad *job = sandbox->job;
    const char *namesake = g_hash_table_lookup(sandbox->by_last_name, last_name(path));

    if (!namesake) {
        g_hash_table_insert(sandbox->by_last_name, (char *)last_name(path), (char *)path);
        g_ptr_array_add(sandbox->paths, (char *)path);
    } else if (strcmp(namesake, path) != 0) {
        jdl_fail(job->jdl, jdl_place(job, sandbox->name),
                 "%s has both %.200s and %.200s, which would get the same name; rename one",
                 sandbox->name, namesake, path);
    }
}

/* Frees the sandbox, and returns its paths as a submit file lists them. */
static const char *close_sandbox(struct sandbox *sandbox)
{
    struct jdl_ad *job = sandbox->job;
    GString *list = g_string_new("\"");

    for (guint i = 0; i < sandbox->paths->len; i++) {
        const char *path = sandbox->paths->pdata[i];

        if (strchr(path, ','))
            jdl_fail(job->jdl, jdl_place(job, sandbox->name),
                     "'%.200s' in %s has a comma; give each file its own quotes, or rename it",
                     path, sandbox->name);
        g_string_append_printf(list, "%s%s", i > 0 ? "," : "", path);
    }
    g_ptr_array_unref(sandbox->paths);
    g_hash_table_unref(sandbox->by_last_name);
    return jdl_keep(job, g_string_free(g_string_append_c(list, '"'), FALSE));
}

/* Inputs */

static gboolean append_variable(const GMatchInfo *match, GString *out, gpointer environment)
{
    g_autofree char *written = g_match_info_fetch(match, 0);
    g_autofree char *name = g_match_info_fetch(match, 1);
    const char *value = g_environ_getenv(environment, name);

    g_string_append(out, value ? value : written);
    return FALSE;
}

static const char *with_variables(struct jdl_ad *job, const char *path)
{
    g_autoptr(GRegex) variable = NULL;

    if (!strchr(path, '$'))
        return path;
    variable = g_regex_new("\\$(?|(\\w+)|{(\\w+)})", G_REGEX_RAW, 0, NULL);
    return jdl_keep(job, g_regex_replace_eval(variable, path, -1, 0, 0, append_variable,
                                              job->jdl->target->options->around.environment, NULL));
}

static const char *locate(struct jdl_ad *job, const char *entry, const char *base)
{
    const char *path = with_variables(job, entry);

    if (base && !is_url(path))
        path = jdl_keep(job, path_from(base, path));
    return g_str_has_prefix(path, FILE_SCHEME) ? path + strlen(FILE_SCHEME) : path;
}

static size_t add_matches(struct sandbox *sandbox, const char *directory, const char *pattern)
{
    g_autofree char *prefix = path_from(directory, "");
    g_autofree char *whole = path_pattern_from(directory, pattern);
    size_t skipped = *pattern == '/' ? 0 : strlen(prefix);
    glob_t found = { 0 };
    size_t count = glob(whole, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0 ? found.gl_pathc : 0;

    value_text_sort(found.gl_pathv, count, false);
    for (size_t i = 0; i < count; i++)
        add_path(sandbox, jdl_keep(sandbox->job, g_strdup(found.gl_pathv[i] + skipped)));
    globfree(&found);
    return count;
}

static void add_input(struct sandbox *sandbox, const char *path)
{
    struct jdl *jdl = sandbox->job->jdl;
    const char *directory = jdl->target->options->around.directory;
    g_autofree char *whole = path_from(directory, path);
    bool comes_later = is_url(path) || submit_is_trial(jdl->target->options) ||
                       (jdl->is_dag && g_hash_table_contains(jdl->outputs, path));

    if (comes_later || access(whole, R_OK) == 0)
        add_path(sandbox, path);
    else if (!strpbrk(path, "*?[{"))
        jdl_fail(jdl, jdl_place(sandbox->job, sandbox->name),
                 "cannot read %.200s of InputSandbox: %s", path, g_strerror(errno));
    else if (add_matches(sandbox, directory, path) == 0)
        jdl_fail(jdl, jdl_place(sandbox->job, sandbox->name),
                 "no file matches %.200s of InputSandbox", path);
}

/* The file of the sandbox that `name` means, or NULL. A command of its own then sends it. */
static const char *take_input(struct sandbox *sandbox, const char *name)
{
    const char *path = g_hash_table_lookup(sandbox->by_last_name, last_name(name));
    const char *plain = g_str_has_prefix(name, "./") ? name + 2 : name;

    if (!path || is_url(path) || (strchr(plain, '/') && strcmp(plain, path) != 0))
        return NULL;
    g_ptr_array_remove(sandbox->paths, (char *)path);
    return path;
}

static bool has_sandbox(struct jdl_ad *job)
{
    return jdl_strings(job, "InputSandbox")->len > 0 || jdl_strings(job, "OutputSandbox")->len > 0;
}

/* A program that is not sent. A grid starts it through a shell, so PATH finds a bare name. */
static const char *installed_program(const struct sandbox *sandbox, const char *name)
{
    struct jdl_ad *job = sandbox->job;
    const char *here = jdl_keep(job, path_from(job->jdl->target->options->around.directory, name));
    const char *on_path;

    if (g_file_test(here, G_FILE_TEST_IS_REGULAR))
        return has_sandbox(job) ? here : name; /* with one, the job starts in another folder */
    if (strchr(name, '/') || g_hash_table_contains(sandbox->by_last_name, name))
        return name;
    on_path = jdl_keep(job, g_find_program_in_path(name));
    return on_path ? on_path : name;
}

static void translate_inputs(struct jdl_ad *job)
{
    struct sandbox sandbox = sandbox_of(job, "InputSandbox");
    const GPtrArray *entries = jdl_strings(job, sandbox.name);
    const char *base = jdl_string(job, "InputSandboxBaseURI");
    const char *executable = jdl_string(job, "Executable");
    const char *input = jdl_string(job, "StdInput");
    const char *sent;

    if (!executable)
        jdl_fail(job->jdl, jdl_place(job, "Executable"),
                 "the job has no Executable; add Executable = \"PROGRAM\";");
    for (guint i = 0; i < entries->len; i++)
        add_input(&sandbox, locate(job, entries->pdata[i], base));
    sent = executable ? take_input(&sandbox, executable) : NULL;
    if (executable)
        jdl_command(job, "Executable", "executable",
                    sent ? sent : installed_program(&sandbox, executable));
    jdl_command(job, "Executable", "transfer_executable", sent ? NULL : "false");
    sent = input ? take_input(&sandbox, input) : NULL;
    jdl_command(job, "StdInput", "input", sent ? sent : input);
    jdl_command(job, "InputSandbox", "transfer_input_files", close_sandbox(&sandbox));
}

/* Outputs */

static void translate_outputs(struct jdl_ad *job)
{
    struct sandbox sandbox = sandbox_of(job, "OutputSandbox");
    const GPtrArray *entries = jdl_strings(job, sandbox.name);
    const char *output = jdl_string(job, "StdOutput");
    const char *error = jdl_string(job, "StdError");

    for (guint i = 0; i < entries->len; i++) {
        if (g_strcmp0(entries->pdata[i], output) != 0 && g_strcmp0(entries->pdata[i], error) != 0)
            add_path(&sandbox, entries->pdata[i]);
    }
    jdl_command(job, "StdOutput", "output", output);
    jdl_command(job, "StdError", "error", error);
    jdl_command(job, "OutputSandbox", "transfer_output_files", close_sandbox(&sandbox));
}

void jdl_sandbox_translate(struct jdl_ad *job)
{
    translate_inputs(job);
    translate_outputs(job);
    if (has_sandbox(job))
        jdl_command(job, "InputSandbox", "should_transfer_files", "YES");
}

/* On a grid each job has a directory of its own, so descriptions often use one name for all. */
void jdl_sandbox_note_outputs(struct jdl_ad *job)
{
    static const char *const names[] = { "StdOutput", "StdError", "OutputSandbox" };
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *outputs = job->jdl->outputs;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const GPtrArray *paths = jdl_strings(job, names[i]);

        for (guint each = 0; each < paths->len; each++) {
            char *path = paths->pdata[each];

            if (!g_hash_table_add(own, path) || strpbrk(path, "*?") ||
                g_str_has_prefix(path, "/dev/"))
                continue;
            if (g_hash_table_contains(outputs, path))
                jdl_warn(
                    job, names[i],
                    "several jobs write %.200s, and all leave it in this directory, so they will "
                    "overwrite it; give each its own name",
                    path);
            else if (job->jdl->is_dag || g_hash_table_size(outputs) < MOST_OUTPUTS_NOTED)
                g_hash_table_add(outputs, g_strdup(path));
        }
    }
}
