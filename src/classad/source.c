#include "classad/source.h"

#include <string.h>

#include "classad/parser.h"

struct classad_sources {
    GStringChunk *texts;
    GPtrArray *ads;
    GHashTable *origins; /* by the address of an expression */
};

struct reading {
    struct classad_sources *sources;
    const char *file;
    const char *text;
    GArray *line_starts; /* offsets */
};

struct classad_sources *classad_sources_new(void)
{
    struct classad_sources *sources = g_new(struct classad_sources, 1);

    sources->texts = g_string_chunk_new(4096);
    sources->ads = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    sources->origins = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return sources;
}

void classad_sources_free(struct classad_sources *sources)
{
    g_string_chunk_free(sources->texts);
    g_ptr_array_unref(sources->ads);
    g_hash_table_unref(sources->origins);
    g_free(sources);
}

const struct classad_origin *classad_sources_find(const struct classad_sources *sources,
                                                  const struct classad_expr *value)
{
    return g_hash_table_lookup(sources->origins, value);
}

static GArray *find_line_starts(const char *text)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(size_t));

    for (const char *line = text; *line; line += *line == '\n') {
        size_t offset = line - text;

        g_array_append_val(starts, offset);
        line = strchrnul(line, '\n');
    }
    return starts;
}

static int line_at(const struct reading *reading, size_t offset)
{
    guint begun = 0;
    guint most = reading->line_starts->len;

    while (begun < most) {
        guint middle = (begun + most) / 2;

        if (g_array_index(reading->line_starts, size_t, middle) <= offset)
            begun = middle + 1;
        else
            most = middle;
    }
    return (int)begun;
}

static void note_origin(void *context, const struct classad_expr *value, struct ca_span span,
                        const struct classad_expr *replaced)
{
    const struct reading *reading = context;
    struct classad_origin origin = {
        .file = reading->file,
        .line = line_at(reading, span.start),
        .replaced_line = replaced ? classad_sources_find(reading->sources, replaced)->line : 0,
        .text = reading->text + span.start,
        .length = span.end - span.start,
    };

    g_hash_table_insert(reading->sources->origins, (void *)value,
                        g_memdup2(&origin, sizeof origin));
}

/* As in Parameters = {01, 2b}: a word that starts like a number, and is none. */
static bool is_at_false_number(const struct ca_parser *parser)
{
    const char *at = parser->text + parser->place.start;

    if (parser->cause)
        return g_ascii_isdigit(*at);
    return at > parser->text && g_ascii_isdigit(at[-1]) && g_ascii_isalpha(*at);
}

/* A closing quote or a separator that is left out is only noticed further on. Returns the line. */
static int explain(const struct reading *reading, const struct ca_parser *parser,
                   struct xp_error *err)
{
    struct ca_span string = parser->long_string;
    char first = reading->text[parser->place.start];
    bool starts_item = !parser->cause && (g_ascii_isalpha(first) || first == '"' || first == '[');
    int line = (int)ca_parser_explain(parser, err);

    if (string.end > 0 && line_at(reading, string.end - 1) == line) {
        xp_fail(err, "the string is not closed; add a double quote");
        return line_at(reading, string.start);
    }
    if (err && is_at_false_number(parser))
        xp_fail(err, "%.900s; if it is meant as text, put it in double quotes", err->text);
    if (starts_item && parser->previous_span.end > 0) {
        int before = line_at(reading, parser->previous_span.end - 1);
        bool in_ad = strcmp(parser->missing, "']'") == 0 || strcmp(parser->missing, "the end") == 0;

        if (before < line && (in_ad || strcmp(parser->missing, "'}'") == 0)) {
            xp_fail(err, "%s is missing at the end of the line",
                    in_ad ? "a semicolon" : "a comma or '}'");
            return before;
        }
    }
    return line;
}

struct classad *classad_sources_parse(struct classad_sources *sources, const char *text,
                                      const char *file, struct xp_error *err)
{
    g_autoptr(GArray) line_starts = find_line_starts(text);
    struct reading reading = { sources, g_intern_string(file),
                               g_string_chunk_insert(sources->texts, text), line_starts };
    struct ca_parser parser = { .goal = CA_GOAL_JDL,
                                .text = reading.text,
                                .length = strlen(text),
                                .note = note_origin,
                                .context = &reading };

    if (!ca_parser_run(&parser)) {
        classad_unref(parser.ad);
        xp_wrap(err, "%s:%d", file, explain(&reading, &parser, err));
        return NULL;
    }
    g_ptr_array_add(sources->ads, parser.ad);
    return parser.ad;
}

struct classad *classad_expr_ad(const struct classad_expr *expr)
{
    return expr->kind == CA_RECORD ? expr->ad : NULL;
}

const struct classad_expr *classad_expr_member(const struct classad_expr *expr, size_t index)
{
    return expr->kind == CA_LIST && index < expr->count ? ca_operand(expr, index) : NULL;
}

void classad_set_ad(struct classad *ad, const char *name, const struct classad *inner)
{
    ca_ad_put(ad, ca_name_intern(name), ca_expr_record(classad_ref(inner)));
}

struct classad_expr *classad_eval_nested(const struct classad *inner, const char *name,
                                         const struct classad *outer)
{
    struct classad_expr *select = ca_expr_append(ca_expr_named(CA_SELECT, ca_name_intern(name)),
                                                 CA_OP_NONE, ca_expr_record(classad_ref(inner)));
    struct classad_expr *value = classad_eval(select, outer, NULL);

    classad_expr_unref(select);
    return value;
}
