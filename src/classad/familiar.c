#include "classad/familiar.h"

#include <string.h>

#include "classad/expr.h"
#include "classad/meter.h"

enum { SLOTS = 256, LONGEST_VALUE = 2048, DEEPEST_VALUE = 100 };

/* A value takes the place of any other with its hash. */
static struct familiar {
    char *text;
    struct classad_expr *expr;
    int64_t work; /* is charged each time, so that the meter does not tell what came before */
} familiars[SLOTS];

/* Up to the end of its attribute, or 0. A comment could hide that, and is never printed. */
static size_t measure_value(const char *text)
{
    char quote = '\0';
    int depth = 0;

    for (size_t i = 0; i < LONGEST_VALUE && text[i]; i++) {
        if (quote && text[i] == '\\' && text[i + 1])
            i++;
        else if (quote || text[i] == '"' || text[i] == '\'')
            quote = !quote ? text[i] : text[i] == quote ? '\0' : quote;
        else if (text[i] == '/' && (text[i + 1] == '/' || text[i + 1] == '*'))
            return 0;
        else if (depth == 0 && (text[i] == ';' || (text[i] == ' ' && text[i + 1] == ']')))
            return i;
        else
            depth += (text[i] == '[') - (text[i] == ']');
    }
    return 0;
}

struct classad_expr *ca_familiar_value(const char *text, const char **end)
{
    size_t length = measure_value(text);
    char value[LONGEST_VALUE];
    struct familiar *slot;
    struct classad_expr *expr;
    int64_t work = classad_work();

    if (length == 0)
        return NULL;
    *(char *)mempcpy(value, text, length) = '\0';
    *end = text + length;
    slot = &familiars[g_str_hash(value) % SLOTS];
    if (slot->text && strcmp(slot->text, value) == 0) {
        classad_meter.work += slot->work;
        return classad_expr_ref(slot->expr);
    }
    if (!(expr = classad_expr_parse(value, CLASSAD_NEW, NULL)) || expr->depth > DEEPEST_VALUE) {
        classad_expr_unref(expr);
        return NULL;
    }
    g_free(slot->text);
    classad_expr_unref(slot->expr);
    *slot = (struct familiar){ g_strdup(value), classad_expr_ref(expr), classad_work() - work };
    return expr;
}
