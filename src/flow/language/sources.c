#include "flow/language/sources.h"

#include <string.h>

#include "base/hash.h"
#include "flow/language/grammar.h"
#include "flow/language/paths.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

struct sources {
    struct flow_arena *arena;
    flow_loader *load;
    void *context;
    GPtrArray *files;
    GHashTable *paths; /* of those files, normalised */
    size_t text_size;
};

/* In place. Each line then ends in LF. */
static void make_plain(char *text)
{
    const char *from = text;
    char *to = text;

    while (g_str_has_prefix(from, byte_order_mark))
        from += strlen(byte_order_mark);
    for (; *from; from++) {
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = *from == '\r' ? '\n' : *from;
    }
    *to = '\0';
}

static int add_file(struct sources *sources, struct fl_name name, struct xp_error *err)
{
    struct xp_error cause = { "the file cannot be read" };
    struct fl_file *file;
    char *text;

    if (sources->files->len == FLOW_MOST_FILES)
        return flow_place_fail(name.place, err, "a flow may have at most %d files",
                               FLOW_MOST_FILES);
    if (!(text = sources->load(name.text, sources->context, &cause)))
        return sources->files->len > 0 ? flow_place_fail(name.place, err, "%s", cause.text)
                                       : xp_fail(err, "%s", cause.text);
    fl_keep(sources->arena, text, strlen(text), g_free);
    make_plain(text);
    sources->text_size += strlen(text);
    if (sources->text_size > FLOW_MOST_TEXT)
        return flow_place_fail(name.place, err, "a flow's files may have at most %d KiB in all",
                               FLOW_MOST_TEXT >> 10);
    file = fl_file_new(sources->arena, name.text, text);
    g_ptr_array_add(sources->files, file);
    g_hash_table_add(sources->paths, fl_path_normal(name.text));
    return fl_file_parse(file, err);
}

static int add_imports(struct sources *sources, const struct fl_file *file, struct xp_error *err)
{
    for (guint i = 0; i < file->imports->len; i++) {
        struct fl_name import = g_array_index(file->imports, struct fl_name, i);

        if (!g_hash_table_contains(sources->paths, import.text) &&
            add_file(sources, import, err) < 0)
            return -1;
    }
    return 0;
}

GPtrArray *fl_sources_read(struct flow_arena *arena, const char *name, flow_loader *load,
                           void *context, struct xp_error *err)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)fl_file_free);
    g_autoptr(GHashTable) paths = g_hash_table_new_full(xp_hash_text, g_str_equal, g_free, NULL);
    struct sources sources = { arena, load, context, files, paths, 0 };
    const char *first = fl_copy_text(arena, name, strlen(name));

    if (add_file(&sources, (struct fl_name){ first, { first, 1, 1 } }, err) < 0)
        return NULL;
    for (guint i = 0; i < files->len; i++) {
        if (add_imports(&sources, files->pdata[i], err) < 0)
            return NULL;
    }
    return g_steal_pointer(&files);
}
