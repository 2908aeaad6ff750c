#include "submit/queue_statement.h"

#include <string.h>

#include "config/macros.h"
#include "config/value_text.h"

static const char *const form_words[] = {
    [QUEUE_IN] = "in", [QUEUE_FROM] = "from", [QUEUE_MATCHING] = "matching"
};

static const char *const match_words[] = {
    [MATCH_ANY] = "any", [MATCH_FILES] = "files", [MATCH_DIRECTORIES] = "dirs"
};

static void clear_line(void *line)
{
    g_free(((struct queue_line *)line)->text);
}

GArray *queue_lines_new(void)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct queue_line));

    g_array_set_clear_func(list, clear_line);
    return list;
}

void queue_lines_add(GArray *list, const char *text, struct place place)
{
    struct queue_line line = { g_strdup(text), place };

    g_array_append_val(list, line);
}

/* What follows word, if text starts with it and it is not the start of a pattern or a path. */
static char *after_keyword(const char *text, const char *word)
{
    char *rest = value_text_after_word(text, word);

    return rest && strchr(" \t([", text[strlen(word)]) ? rest : NULL;
}

/* Ends text before the word that names the form, and returns what follows that word. */
static char *cut_at_form(struct queue_statement *statement, char *text)
{
    for (char *at = text; *at; at++) {
        if (at > text && !strchr(COMMAS_AND_BLANKS, at[-1]))
            continue;
        for (size_t form = QUEUE_IN; form < G_N_ELEMENTS(form_words); form++) {
            char *rest = after_keyword(at, form_words[form]);

            if (rest) {
                statement->form = form;
                *at = '\0';
                return rest;
            }
        }
    }
    return NULL;
}

static bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '.';
}

/* The variables are the names at the end of text, and what is left is the count. */
static char **cut_variables(char *text)
{
    char *end = strchr(text, '\0');
    char *start;
    char **variables;

    for (;; end = start) {
        while (end > text && strchr(COMMAS_AND_BLANKS, end[-1]))
            end--;
        for (start = end; start > text && is_name_byte(start[-1]); start--)
            continue;
        if (start == end || g_ascii_isdigit(*start))
            break;
    }
    variables = value_text_list(end, COMMAS_AND_BLANKS);
    *end = '\0';
    return variables;
}

/* A word that was meant as a variable, though it is no name, is what spoilt the count. */
static void blame_variable(const char *head, struct xp_error *err)
{
    g_auto(GStrv) words = value_text_list(head, COMMAS_AND_BLANKS);

    for (char **word = words; *word && **word != '#'; word++) {
        if ((g_ascii_isalpha(**word) || (unsigned char)**word >= 0x80) && !macros_is_name(*word)) {
            xp_fail(err, "'%.200s' cannot name a variable; use ASCII letters, digits and _", *word);
            return;
        }
    }
}

static int parse_count(struct queue_statement *statement, const char *text, struct xp_error *err)
{
    statement->count = 1;
    if (!*text || (value_text_int(text, &statement->count) && statement->count >= 0))
        return 0;
    if (strchr(text, '#'))
        return xp_fail(err, "a comment cannot follow queue; give it a line of its own");
    return xp_fail(err,
                   "'%.200s' is not a count of jobs; write `queue N` or "
                   "`queue [N] NAME in|from|matching ...`",
                   text);
}

/* Returns what follows the slice, or text if none is there: [0-9] and [1] may start a pattern. */
static char *take_slice(struct queue_statement *statement, char *text)
{
    struct queue_slice slice = statement->slice;
    int64_t *const parts[] = { &slice.start, &slice.end, &slice.step };
    char *at = text;
    size_t count = 0;

    if (*at != '[')
        return text;
    do {
        char *start = at + 1;
        int64_t number = g_ascii_strtoll(start, &at, 10);

        if (at > start)
            *parts[count] = number;
        at += strspn(at, " \t");
    } while (++count < G_N_ELEMENTS(parts) && *at == ':');
    if (*at != ']' || (count == 1 && statement->form == QUEUE_MATCHING && !strchr(" \t", at[1])))
        return text;
    statement->slice = slice;
    return at + 1 + strspn(at + 1, " \t");
}

static char *take_match_word(struct queue_statement *statement, char *text)
{
    if (statement->form != QUEUE_MATCHING || statement->match != MATCH_DEFAULT)
        return text;
    for (size_t match = MATCH_ANY; match < G_N_ELEMENTS(match_words); match++) {
        char *rest = after_keyword(text, match_words[match]);

        if (rest) {
            statement->match = match;
            return rest;
        }
    }
    return text;
}

static int read_list(struct queue_statement *statement, struct lines *lines, struct xp_error *err)
{
    char *line;
    int rc = 0;

    while (lines && (rc = lines_read_joined(lines, &line, err)) > 0) {
        if (*line == ')')
            return 0;
        queue_lines_add(statement->list, line, lines_place(lines));
    }
    if (rc < 0)
        return -1;
    return place_fail(statement->place, err,
                      "the list is not closed; end this line with ), or a later one that has "
                      "nothing else");
}

static int parse_items(struct queue_statement *statement, char *text, struct lines *lines,
                       struct xp_error *err)
{
    bool stays_open;

    text = take_match_word(statement, take_slice(statement, take_match_word(statement, text)));
    stays_open = *text == '(' && !g_str_has_suffix(text, ")");
    if (statement->slice.step < 1)
        return place_fail(statement->place, err, "the step of a slice must be above 0");
    if (!*text)
        return place_fail(statement->place, err, "nothing follows `%s`",
                          form_words[statement->form]);
    if (*text != '(' && statement->form == QUEUE_FROM) {
        statement->source = g_strdup(text);
        return 0;
    }
    if (*text == '(' && !stays_open)
        text[strlen(text) - 1] = '\0';
    queue_lines_add(statement->list, g_strstrip(text + (*text == '(')), statement->place);
    return stays_open ? read_list(statement, lines, err) : 0;
}

int queue_statement_parse(struct queue_statement *statement, char *text, struct lines *lines,
                          struct xp_error *err)
{
    char *items = cut_at_form(statement, text);
    g_autofree char *head = g_strdup(items ? text : "");

    statement->list = queue_lines_new();
    statement->slice = (struct queue_slice){ .end = INT64_MAX, .step = 1 };
    statement->variables = items ? cut_variables(text) : NULL;
    if (!statement->variables || !statement->variables[0]) {
        g_strfreev(statement->variables);
        statement->variables = g_strdupv((char *[]){ "Item", NULL });
    }
    if (parse_count(statement, text, err) < 0) {
        blame_variable(head, err);
        return place_wrap(statement->place, err);
    }
    return items ? parse_items(statement, items, lines, err) : 0;
}

void queue_statement_clear(struct queue_statement *statement)
{
    g_strfreev(statement->variables);
    g_free(statement->source);
    g_clear_pointer(&statement->list, g_array_unref);
}
