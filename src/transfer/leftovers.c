#include "transfer/leftovers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/match_macros.h"
#include "transfer/delivery.h"
#include "transfer/names.h"

/* A name that a machine had to fill in is left out, since the machine is not known any more. */
char *leftovers_note(const struct classad *job)
{
    static const char *const numbers[] = { "ClusterId", "ProcId", "QDate",
                                           "PreserveRelativePaths" };
    static const char *const names[] = {
        "Iwd", "Out", "Err", "TransferOutput", "TransferOutputRemaps", "OutputDirectory",
    };
    struct classad *note = classad_new();
    char *text;

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        classad_set_int(note, numbers[i], classad_int_or(job, numbers[i], 0));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *name = classad_eval_string(job, names[i], NULL);

        if (name && !strstr(name, MATCH_MACRO_START))
            classad_set_string(note, names[i], name);
    }
    text = classad_to_text(note);
    classad_unref(note);
    return text;
}

/* A hidden file is in the nearest folder that there was then, and the job's directory was there. */
static void add_folders(GHashTable *folders, const char *base, const char *directory)
{
    g_autofree char *real = realpath(base, NULL);
    g_autofree char *path = name_tidy(real ? real : base);

    for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && access(path, W_OK) == 0)
            g_hash_table_add(folders, g_strdup(path));
        if (g_strcmp0(path, directory) == 0)
            return;
    }
}

static void add_job(GHashTable *folders, GHashTable *prefixes, const struct plan *plan)
{
    g_autoptr(GPtrArray) bases = plan_bases(plan);
    g_autofree char *directory = realpath(plan->text[PLAN_DIRECTORY], NULL);

    g_hash_table_add(prefixes, delivery_hidden_prefix(plan));
    for (guint i = 0; i < bases->len; i++) {
        if (!name_is_url(bases->pdata[i]))
            add_folders(folders, bases->pdata[i], directory);
    }
}

static void clear_folder(void *folder, void *value G_GNUC_UNUSED, void *prefixes)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        const char *dash = g_str_has_prefix(name, NAME_OWN_PREFIX)
                               ? strchr(name + strlen(NAME_OWN_PREFIX), '-')
                               : NULL;
        g_autofree char *prefix = dash ? g_strndup(name, dash + 1 - name) : NULL;

        if (prefix && g_hash_table_contains(prefixes, prefix)) {
            g_autofree char *path = name_join(folder, name);

            unlink(path);
        }
    }
}

void leftovers_clear(const GPtrArray *notes)
{
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) prefixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < notes->len; i++) {
        struct mishap mishap = { 0 };
        struct plan *plan = plan_of_job(notes->pdata[i], "", &mishap);

        if (plan)
            add_job(folders, prefixes, plan);
        plan_free(plan);
    }
    g_hash_table_foreach(folders, clear_folder, prefixes);
}
