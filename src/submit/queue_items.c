/* queue_items.c - a file or a command is read as jobs are made, unless a slice counts from its end.
 * All other items are listed first. */
#include "submit/queue_items.h"

#include <glob.h>
#include <string.h>

#include "config/statements.h"
#include "config/value_text.h"

struct queue_items {
    const struct queue_statement *statement;
    struct queue_slice slice; /* with no negative bound */
    struct lines *stream;     /* NULL if all are in list */
    GArray *list;
    int64_t total; /* before the slice; 0 if it is not known */
    int64_t row;   /* of the next one */
};

/* Patterns */

struct matching {
    enum queue_match match;
    bool fails_if_empty;
    GHashTable *seen; /* NULL if repeats are wanted */
};

static bool switch_is(struct macros *macros, const char *name, const char *word)
{
    struct macro *macro = macros_find(macros, name);

    if (macro)
        macro->used = true;
    return macro && g_ascii_strcasecmp(macro->value, word) == 0;
}

static struct matching matching_for(const struct queue_statement *statement, struct macros *macros)
{
    struct matching matching = {
        .match = statement->match,
        .fails_if_empty = switch_is(macros, "submit_fail_empty_matches", "true"),
    };

    if (matching.match == MATCH_DEFAULT && switch_is(macros, "submit_match_directories", "never"))
        matching.match = MATCH_FILES;
    if (matching.match == MATCH_DEFAULT && switch_is(macros, "submit_match_directories", "only"))
        matching.match = MATCH_DIRECTORIES;
    if (!switch_is(macros, "submit_allow_duplicate_matches", "true"))
        matching.seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return matching;
}

static bool takes_path(const struct matching *matching, const char *path)
{
    bool is_directory = g_str_has_suffix(path, "/");

    if (matching->match == (is_directory ? MATCH_FILES : MATCH_DIRECTORIES))
        return false;
    return !matching->seen || g_hash_table_add(matching->seen, g_strdup(path));
}

/* Returns how many paths matched, wanted or not. */
static size_t add_matches(GArray *list, const struct queue_line *pattern, const char *directory,
                          const struct matching *matching)
{
    g_autofree char *whole = path_pattern_from(directory, pattern->text);
    g_autofree char *prefix = path_from(directory, "");
    size_t skipped = pattern->text[0] == '/' ? 0 : strlen(prefix);
    glob_t found = { 0 };
    size_t count = glob(whole, GLOB_MARK | GLOB_NOSORT, NULL, &found) == 0 ? found.gl_pathc : 0;

    value_text_sort(found.gl_pathv, count, false);
    for (size_t i = 0; i < count; i++) {
        if (takes_path(matching, found.gl_pathv[i] + skipped))
            queue_lines_add(list, found.gl_pathv[i] + skipped, pattern->place);
    }
    globfree(&found);
    return count;
}

static int replace_patterns(struct queue_items *items, struct macros *macros, struct xp_error *err)
{
    struct matching matching = matching_for(items->statement, macros);
    g_autoptr(GArray) patterns = items->list;
    int rc = 0;

    items->list = queue_lines_new();
    for (guint i = 0; i < patterns->len && rc == 0; i++) {
        const struct queue_line *pattern = &g_array_index(patterns, struct queue_line, i);

        if (!add_matches(items->list, pattern, macros->around.directory, &matching) &&
            matching.fails_if_empty)
            rc = place_fail(pattern->place, err, "nothing matches %.200s", pattern->text);
    }
    g_clear_pointer(&matching.seen, g_hash_table_unref);
    return rc;
}

/* Lines */

/* Spreadsheets save an empty row as its commas. */
static bool is_blank(const char *line)
{
    return line[strspn(line, COMMAS_AND_BLANKS)] == '\0';
}

static void add_written_items(struct queue_items *items)
{
    const struct queue_statement *statement = items->statement;

    for (guint i = 0; i < statement->list->len; i++) {
        const struct queue_line *line = &g_array_index(statement->list, struct queue_line, i);
        g_auto(GStrv) words =
            value_text_list(line->text, statement->form == QUEUE_FROM ? "\n" : COMMAS_AND_BLANKS);

        for (char **word = words; *word; word++) {
            if (!is_blank(*word))
                queue_lines_add(items->list, *word, line->place);
        }
    }
}

static int read_stream(struct queue_items *items, struct queue_item *item, struct xp_error *err)
{
    char *line;
    int rc;

    while ((rc = lines_read(items->stream, &line, err)) > 0 && is_blank(line))
        continue;
    item->text = line;
    item->place = lines_place(items->stream);
    return rc < 0 ? place_wrap(items->statement->place, err) : rc;
}

/* A pass of its own costs little beside the jobs, and lets too many be refused before the first. */
static int64_t count_items(const char *source, const struct surroundings *around)
{
    g_autofree char *path = path_from(around->directory, source);
    struct lines *lines =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? lines_open(path, around, NULL) : NULL;
    int64_t count = 0;

    for (char *line; lines && lines_read(lines, &line, NULL) > 0;)
        count += !is_blank(line);
    lines_close(lines);
    return count;
}

static int open_stream(struct queue_items *items, const struct macros *macros,
                       bool only_reads_files, struct xp_error *err)
{
    g_autofree char *source = g_strdup(items->statement->source);
    bool is_command = g_str_has_suffix(source, "|");
    struct queue_item item;
    int rc;

    if (is_command) {
        source[strlen(source) - 1] = '\0';
        g_strchomp(source);
    }
    items->stream = statements_open(macros, source, is_command, only_reads_files, err);
    if (!items->stream)
        return place_wrap(items->statement->place, err);
    if (items->slice.start >= 0 && items->slice.end >= 0)
        return 0;
    while ((rc = read_stream(items, &item, err)) > 0)
        queue_lines_add(items->list, item.text, item.place);
    g_clear_pointer(&items->stream, lines_close);
    return rc;
}

static int64_t from_start(int64_t bound, int64_t count)
{
    return bound < 0 ? MAX(count + bound, 0) : bound;
}

struct queue_items *queue_items_open(const struct queue_statement *statement, struct macros *macros,
                                     bool only_reads_files, struct xp_error *err)
{
    struct queue_items *items = g_new(struct queue_items, 1);

    *items = (struct queue_items){ statement, statement->slice, .list = queue_lines_new() };
    if (statement->form == QUEUE_PLAIN)
        queue_lines_add(items->list, "", statement->place);
    add_written_items(items);
    if ((statement->source && open_stream(items, macros, only_reads_files, err) < 0) ||
        (statement->form == QUEUE_MATCHING && replace_patterns(items, macros, err) < 0)) {
        queue_items_close(items);
        return NULL;
    }
    items->total =
        items->stream ? count_items(statement->source, &macros->around) : items->list->len;
    items->slice.start = from_start(items->slice.start, items->list->len);
    items->slice.end = from_start(items->slice.end, items->list->len);
    return items;
}

int64_t queue_items_known(const struct queue_items *items)
{
    int64_t span = MIN(items->slice.end, items->total) - items->slice.start;

    return span > 0 ? (span - 1) / items->slice.step + 1 : 0;
}

static int read_item(struct queue_items *items, struct queue_item *item, struct xp_error *err)
{
    const struct queue_line *line;

    item->row = items->row++;
    if (item->row >= items->slice.end)
        return 0;
    if (items->stream)
        return read_stream(items, item, err);
    if (item->row >= items->list->len)
        return 0;
    line = &g_array_index(items->list, struct queue_line, item->row);
    item->text = line->text;
    item->place = line->place;
    return 1;
}

int queue_items_next(struct queue_items *items, struct queue_item *item, struct xp_error *err)
{
    const struct queue_slice *slice = &items->slice;
    int rc;

    while ((rc = read_item(items, item, err)) > 0 &&
           (item->row < slice->start || (item->row - slice->start) % slice->step != 0))
        continue;
    return rc;
}

void queue_items_close(struct queue_items *items)
{
    lines_close(items->stream);
    g_array_unref(items->list);
    g_free(items);
}

char *queue_item_field(const char **rest, bool is_last)
{
    const char *start = *rest ? *rest : "";
    bool by_unit = strstr(start, QUEUE_UNIT_SEPARATOR);
    size_t length = strcspn(start, by_unit   ? QUEUE_UNIT_SEPARATOR
                                   : is_last ? ""
                                             : COMMAS_AND_BLANKS);
    const char *next = start + length + strspn(start + length, " \t");

    if (*next == (by_unit ? QUEUE_UNIT_SEPARATOR[0] : ','))
        next += 1 + strspn(next + 1, " \t");
    *rest = start[length] ? next : NULL;
    return g_strchomp(g_strndup(start, length));
}
