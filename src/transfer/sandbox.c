#include "transfer/sandbox.h"

#include <string.h>

#include "config/value_text.h"
#include "job/job_attributes.h"
#include "transfer/names.h"

static bool has_text(const struct classad *job, const char *attribute)
{
    g_autofree char *text = classad_eval_string(job, attribute, NULL);

    return text && *text;
}

static bool names_a_url(const struct classad *job)
{
    static const char *const attributes[] = { "TransferInput", "Cmd", "In", "Out", "Err" };

    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        g_autofree char *names = classad_eval_string(job, attributes[i], NULL);

        if (names && strstr(names, "://"))
            return true;
    }
    return false;
}

/* Whether running in the job's own directory would not do what it asks for. */
static bool moves_files_anyway(const struct classad *job)
{
    return names_a_url(job) || has_text(job, "TransferOutputRemaps") ||
           has_text(job, "OutputDestination") || has_text(job, "OutputDirectory");
}

bool sandbox_is_wanted(const struct classad *job, bool shares_files)
{
    g_autofree char *should = classad_eval_string(job, "ShouldTransferFiles", NULL);

    if (job_is_local(job) || (should && g_ascii_strcasecmp(should, "NO") == 0))
        return false;
    return !shares_files || (should && g_ascii_strcasecmp(should, "YES") == 0) ||
           moves_files_anyway(job);
}

char *sandbox_moved_file(const struct classad *job, const char *attribute)
{
    g_autofree char *path = classad_eval_string(job, attribute, NULL);
    g_autofree char *wish =
        g_strconcat("Transfer", strcmp(attribute, "Cmd") == 0 ? "Executable" : attribute, NULL);

    if (!path || !*path || strcmp(path, "/dev/null") == 0 || !classad_int_or(job, wish, true))
        return NULL;
    return g_steal_pointer(&path);
}

bool sandbox_streams(const struct classad *job)
{
    return classad_int_or(job, "StreamOut", false) || classad_int_or(job, "StreamErr", false);
}

static char *directory_of(const struct classad *job)
{
    char *directory = classad_eval_string(job, "Iwd", NULL);

    return directory ? directory : g_strdup("/");
}

static char *normal_path(const char *directory, const char *name)
{
    g_autofree char *path = name_resolve(directory, name);

    return g_canonicalize_filename(path, "/");
}

bool sandbox_merges_streams(const struct classad *job)
{
    g_autofree char *directory = directory_of(job);
    g_autofree char *out = sandbox_moved_file(job, "Out");
    g_autofree char *err = sandbox_moved_file(job, "Err");
    g_autofree char *out_path = out ? normal_path(directory, out) : NULL;
    g_autofree char *err_path = err ? normal_path(directory, err) : NULL;

    return out_path && g_strcmp0(out_path, err_path) == 0;
}

/* With no name, the copy is called what the original is. */
static void localize_file(struct classad *job, const char *attribute, const char *scratch,
                          const char *name)
{
    g_autofree char *original = sandbox_moved_file(job, attribute);
    g_autofree char *own_name = original ? name_last(original) : NULL;
    g_autofree char *path = g_build_filename(scratch, name ? name : own_name, NULL);

    if (original)
        classad_set_string(job, attribute, path);
}

void sandbox_localize(struct classad *job, const char *scratch)
{
    bool is_merged = sandbox_merges_streams(job);

    localize_file(job, "Cmd", scratch, NULL);
    localize_file(job, "In", scratch, NULL);
    localize_file(job, "Out", scratch, SANDBOX_STDOUT);
    localize_file(job, "Err", scratch, is_merged ? SANDBOX_STDOUT : SANDBOX_STDERR);
    classad_set_string(job, "Iwd", scratch);
}

static uint32_t mark_of(const char *owner, const char *directory, const char *name)
{
    g_autofree char *path = normal_path(directory, name);
    g_autofree char *digest = name_digest(owner ? owner : "", path);

    digest[8] = '\0';
    return (uint32_t)g_ascii_strtoull(digest, NULL, 16);
}

int sandbox_input_marks(const struct classad *job, uint32_t *marks, int most)
{
    g_autofree char *owner =
        classad_eval_string(job, classad_lookup(job, "User") ? "User" : "Owner", NULL);
    g_autofree char *directory = directory_of(job);
    g_autofree char *program = sandbox_moved_file(job, "Cmd");
    g_autofree char *input = sandbox_moved_file(job, "In");
    g_autofree char *list = classad_eval_string(job, "TransferInput", NULL);
    g_auto(GStrv) listed = value_text_list(list ? list : "", ",");
    int count = 0;

    if (program && count < most)
        marks[count++] = mark_of(owner, directory, program);
    for (char **name = listed; *name && count < most; name++) {
        if (!name_is_url(*name))
            marks[count++] = mark_of(owner, directory, *name);
    }
    if (input && !name_is_url(input) && count < most)
        marks[count++] = mark_of(owner, directory, input);
    return count;
}
