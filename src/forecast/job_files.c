#include "forecast/job_files.h"

#include <string.h>
#include <sys/stat.h>

#include "config/value_text.h"
#include "transfer/names.h"
#include "transfer/plan.h"

enum { MOST_LOOKS = 200000, DEEPEST_FOLDER = 16 };

struct disk_view {
    GHashTable *seen; /* struct input_file by its path */
    int looks_left;
};

/* The disk */

struct disk_view *disk_view_new(void)
{
    struct disk_view disk = { g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                              MOST_LOOKS };

    return g_memdup2(&disk, sizeof disk);
}

void disk_view_free(struct disk_view *disk)
{
    g_hash_table_unref(disk->seen);
    g_free(disk);
}

/* Links are followed, as a transfer follows them. */
static void measure(struct disk_view *disk, const char *path, int depth, struct input_file *file)
{
    g_autoptr(GDir) folder = NULL;
    struct stat status;

    if (disk->looks_left-- <= 0 || stat(path, &status) < 0)
        return;
    file->exists = true;
    file->changed_s =
        MAX(file->changed_s, (double)status.st_mtime + (double)status.st_mtim.tv_nsec / 1e9);
    if (S_ISREG(status.st_mode))
        file->bytes += (double)status.st_size;
    if (S_ISDIR(status.st_mode) && depth < DEEPEST_FOLDER)
        folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && disk->looks_left > 0 && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);

        measure(disk, inner, depth + 1, file);
    }
}

static struct input_file look_at(struct disk_view *disk, const char *path)
{
    struct input_file *file = g_hash_table_lookup(disk->seen, path);

    if (!file) {
        file = g_new0(struct input_file, 1);
        measure(disk, path, 0, file);
        g_hash_table_insert(disk->seen, g_strdup(path), file);
    }
    return *file;
}

/* Jobs */

static void clear_input(void *file)
{
    g_free(((struct input_file *)file)->path);
}

static void clear_output(void *file)
{
    g_free(((struct output_file *)file)->path);
}

void job_files_init(struct job_files *files)
{
    *files = (struct job_files){ g_array_new(FALSE, FALSE, sizeof(struct input_file)),
                                 .outputs = g_array_new(FALSE, FALSE, sizeof(struct output_file)) };
    g_array_set_clear_func(files->inputs, clear_input);
    g_array_set_clear_func(files->outputs, clear_output);
}

void job_files_clear(struct job_files *files)
{
    g_array_unref(files->inputs);
    g_array_unref(files->outputs);
}

/* NULL if its files' names depend on its machine. */
static struct plan *transfers_of(const struct classad *job)
{
    struct classad *flat = classad_flatten(job);
    g_autofree char *text = classad_to_text(flat);

    classad_unref(flat);
    return plan_of_job(text, "", &(struct mishap){ MISHAP_NONE });
}

static void add_input(struct job_files *files, const struct plan *plan, const char *name,
                      struct disk_view *disk)
{
    struct input_file file;
    char *path;

    if (!*name || name_is_url(name))
        return;
    path = g_canonicalize_filename(name, plan->text[PLAN_DIRECTORY]);
    file = look_at(disk, path);
    file.path = path;
    g_array_append_val(files->inputs, file);
}

void job_files_add_inputs(struct job_files *files, const struct classad *job,
                          struct disk_view *disk)
{
    struct plan *plan = transfers_of(job);

    if (!plan)
        return;
    add_input(files, plan, plan->text[PLAN_PROGRAM], disk);
    add_input(files, plan, plan->text[PLAN_STDIN], disk);
    for (char **name = plan->inputs; *name; name++)
        add_input(files, plan, *name, disk);
    plan_free(plan);
}

static bool add_output(struct job_files *files, const struct plan *plan, int item,
                       const char *inside, enum output_form form)
{
    struct plan_place place = { 0 };
    bool comes_home = plan_place(plan, item, inside, &place) && !name_is_url(place.base);

    if (comes_home) {
        g_autofree char *path = name_join(place.base, place.rest);
        struct output_file file = { g_canonicalize_filename(path, plan->text[PLAN_DIRECTORY]),
                                    form };

        g_array_append_val(files->outputs, file);
    }
    plan_place_clear(&place);
    return comes_home;
}

void job_files_add_outputs(struct job_files *files, const struct classad *job)
{
    struct plan *plan = transfers_of(job);
    GHashTableIter remaps;

    if (!plan)
        return;
    for (int i = 0; i < plan->output_count; i++) {
        const char *pattern = plan_pattern(plan->outputs[i]);

        files->listed += add_output(files, plan, i, pattern ? pattern : "",
                                    pattern ? OUTPUT_PATTERN : OUTPUT_NAMED);
    }
    add_output(files, plan, PLAN_ITEM_STDOUT, "", OUTPUT_NAMED);
    add_output(files, plan, PLAN_ITEM_UNLISTED, "*", OUTPUT_UNLISTED);
    g_hash_table_iter_init(&remaps, plan->remaps);
    for (void *name; g_hash_table_iter_next(&remaps, &name, NULL);)
        add_output(files, plan, PLAN_ITEM_UNLISTED, name, OUTPUT_NAMED);
    plan_free(plan);
}

bool output_feeds(const struct output_file *output, const char *input)
{
    const char *path = output->path;
    size_t folder = strrchr(path, '/') - path;
    size_t same = 0;

    while (path[same] && path[same] == input[same])
        same++;
    if (!input[same])
        return !path[same] || path[same] == '/';
    if (output->form == OUTPUT_NAMED)
        return !path[same] && input[same] == '/';
    return same > folder && !strchr(input + folder + 1, '/') &&
           value_text_matches(path + folder + 1, input + folder + 1);
}
