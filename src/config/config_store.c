/* config_store.c - edits xpool.conf. The new text is loaded before it replaces the old, so the
 * file is always one that the daemons accept. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/config_text.h"
#include "config/pool_dir.h"
#include "config/setting_guess.h"

struct change {
    char *name;
    char *value;      /* NULL to unset */
    GArray *spans;    /* of the file's own assignments to name, outside conditionals */
    bool last_counts; /* nothing in a conditional or an include comes after the last of them */
};

static void clear_change(void *element)
{
    struct change *change = element;

    g_free(change->name);
    g_free(change->value);
    g_array_unref(change->spans);
}

static int parse_change(const char *text, struct change *change, struct xp_error *err)
{
    if (!strchr(text, '=')) {
        change->name = g_strdup(text);
        return macros_is_name(text) ? 0 : xp_fail(err, "'%.200s' is not a setting's name", text);
    }
    if (statements_split_assignment(text, &change->name, &change->value, err) < 0)
        return -1;
    if (strpbrk(change->value, "\r\n") || g_str_has_suffix(change->value, "\\"))
        return xp_fail(err, "the value of %s must be one line, and not end in a backslash",
                       change->name);
    return 0;
}

static void note_assignment(void *context, const struct macro *macro, struct span span,
                            bool outermost)
{
    struct change *change = context;

    if (g_ascii_strcasecmp(macro->name, change->name) != 0)
        return;
    change->last_counts = outermost;
    if (outermost)
        g_array_append_val(change->spans, span);
}

/* Where a new last line can start: a blank line keeps it out of an unfinished continuation. */
static size_t make_room_at_end(GString *text)
{
    size_t end = text->len;

    while (end > 0 && g_ascii_isspace(text->str[end - 1]))
        end--;
    if (text->len > 0 && text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
    if (end > 0 && text->str[end - 1] == '\\')
        g_string_append_c(text, '\n');
    return text->len;
}

/* The new line takes the place of the one that counted, or else goes last. */
static int apply_change(const char *path, GString *text, struct change *change,
                        struct xp_error *err)
{
    struct statement_hooks hooks = { .assigned = note_assignment, .context = change };
    GArray *spans = change->spans;

    if (config_scan_text(path, text, &hooks, err) < 0)
        return -1;
    if (change->value) {
        char *line = g_strdup_printf("%s = %s\n", change->name, change->value);
        size_t at = change->last_counts ? g_array_index(spans, struct span, spans->len - 1).end
                                        : make_room_at_end(text);

        g_string_insert(text, (gssize)at, line);
        g_free(line);
    }
    for (guint i = spans->len; i-- > 0;) {
        struct span span = g_array_index(spans, struct span, i);

        g_string_erase(text, (gssize)span.start, (gssize)(span.end - span.start));
    }
    return 0;
}

/* A macro may be defined before anything refers to it, so only a name that is written as settings
 * are, in capitals, can be taken for a misspelt one. */
static int check_change(const struct config *config, const struct change *change,
                        struct xp_error *err)
{
    const struct macro *macro = macros_find(config_macros(config), change->name);
    const char *guess = setting_guess(change->name);
    bool is_new = change->spans->len == 0;

    if (guess && is_new && !macro)
        return xp_fail(err, "there is no setting %s (did you mean %s?)", change->name, guess);
    if (guess && is_new && change->value && !macro->used && !strpbrk(change->name, G_CSET_a_2_z))
        return xp_fail(err,
                       "there is no setting %s (did you mean %s?); for a macro of your own, write "
                       "the name with small letters",
                       change->name, guess);
    if (!change->value && macro && macro->place.file)
        return place_fail(macro->place, err,
                          "%s is set in a conditional or an included file; remove it there",
                          macro->name);
    return 0;
}

static bool is_overridden(const GArray *changes, guint index)
{
    const struct change *all = (const struct change *)changes->data;

    for (guint later = index + 1; later < changes->len; later++) {
        if (g_ascii_strcasecmp(all[later].name, all[index].name) == 0)
            return true;
    }
    return false;
}

/* A fault in a line that is not in the file yet has no place there. */
static void drop_place_of_changed_line(const char *path, const GArray *changes,
                                       struct xp_error *err)
{
    char *cause =
        err && g_str_has_prefix(err->text, path) ? strstr(err->text + strlen(path), ": ") : NULL;

    for (guint i = 0; cause && i < changes->len; i++) {
        const char *name = g_array_index(changes, struct change, i).name;

        if (macros_name_length(cause + 2) == strlen(name) &&
            g_ascii_strncasecmp(cause + 2, name, strlen(name)) == 0) {
            xp_fail(err, "%s", cause + 2);
            return;
        }
    }
}

static int edit(const char *path, GString *text, GArray *changes, struct xp_error *err)
{
    struct config *config;
    int rc = 0;

    for (guint i = 0; i < changes->len; i++) {
        if (apply_change(path, text, &g_array_index(changes, struct change, i), err) < 0)
            return -1;
    }
    if (!(config = config_load_text(path, text, err))) {
        drop_place_of_changed_line(path, changes, err);
        return -1;
    }
    for (guint i = 0; i < changes->len && rc == 0; i++) {
        if (!is_overridden(changes, i))
            rc = check_change(config, &g_array_index(changes, struct change, i), err);
    }
    config_free(config);
    return rc;
}

/* Keeps the file's mode, and any link that leads to it. */
static bool replace_file(const char *path, const GString *text, GError **error)
{
    char *target = realpath(path, NULL);
    struct stat status;
    mode_t mask = umask(0);
    bool done = g_file_set_contents_full(
        target ? target : path, text->str, (gssize)text->len,
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
        stat(path, &status) == 0 ? (int)(status.st_mode & 0777) : 0644, error);

    umask(mask);
    free(target);
    return done;
}

static int rewrite(const char *path, GArray *changes, struct xp_error *err)
{
    GError *error = NULL;
    char *old = NULL;
    gsize size = 0;
    int rc = -1;

    if (g_file_get_contents(path, &old, &size, &error) || error->code == G_FILE_ERROR_NOENT) {
        GString *text = g_string_new_len(old, (gssize)size);

        g_clear_error(&error);
        if (edit(path, text, changes, err) == 0 && replace_file(path, text, &error))
            rc = 0;
        g_string_free(text, TRUE);
    }
    if (error)
        xp_fail(err, "cannot store the settings: %s", error->message);
    g_clear_error(&error);
    g_free(old);
    return rc;
}

static int rewrite_locked(const char *pool_dir, GArray *changes, struct xp_error *err)
{
    char *path = g_build_filename(pool_dir, CONFIG_FILE_NAME, NULL);
    char *lock_path = g_strconcat(path, ".lock", NULL);
    int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    int rc;

    if (lock < 0 && errno == EACCES)
        rc = xp_fail(
            err, "only the owner of %s may change its settings; for a system pool, that is root",
            pool_dir);
    else if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) < 0)
        rc = xp_fail_errno(err, "cannot lock %s", lock_path);
    else
        rc = rewrite(path, changes, err);
    if (lock >= 0)
        close(lock);
    g_free(lock_path);
    g_free(path);
    return rc;
}

int config_store(const char *pool_dir, char *const *changes, struct xp_error *err)
{
    GArray *parsed = g_array_new(FALSE, FALSE, sizeof(struct change));
    int rc = 0;

    g_array_set_clear_func(parsed, clear_change);
    for (; *changes && rc == 0; changes++) {
        struct change change = { .spans = g_array_new(FALSE, FALSE, sizeof(struct span)) };

        rc = parse_change(*changes, &change, err);
        g_array_append_val(parsed, change);
    }
    if (rc == 0 && parsed->len > 0)
        rc = pool_dir_create(pool_dir, err) < 0 ? -1 : rewrite_locked(pool_dir, parsed, err);
    g_array_unref(parsed);
    return rc;
}
