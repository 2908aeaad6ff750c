#include "tools/value_format.h"

#include <string.h>

#include "base/text.h"

#define INTEGER_LETTERS "diouxX"
#define REAL_LETTERS "eEfFgG"
#define PLAIN "(?:[^%]|%%)*+"
/* Text; then perhaps the start of a conversion, its letter, and more text. */
#define SHAPE                                                                                      \
    "^(" PLAIN ")(?:(%[-+ #0]*+\\d{0,3}(?:\\.\\d{0,3})?)l{0,2}([svV" INTEGER_LETTERS REAL_LETTERS  \
    "])(" PLAIN "))?\\z"
#define VALUE "Value"

struct value_format {
    char *text;  /* safe for printf */
    char letter; /* as the user wrote it; 0 if there is no conversion */
    struct classad_expr *expr;
};

/* printf's own conversion for the type that it will be given. */
static char *printf_text(char **parts)
{
    const char *letter = parts[3];

    if (strchr("vV", *letter))
        letter = "s";
    return g_strconcat(parts[1], parts[2], strchr(INTEGER_LETTERS, *letter) ? "ll" : "", letter,
                       parts[4], NULL);
}

static char *unescaped(const char *format)
{
    const char *end = format + strlen(format);
    size_t backslashes = 0;
    g_autofree char *whole = NULL;

    while (end > format && *--end == '\\')
        backslashes++;
    whole = g_strconcat(format, backslashes % 2 ? "\\" : "", NULL);
    return g_strcompress(whole);
}

struct value_format *value_format_new(const char *format, const char *expression,
                                      struct xp_error *err)
{
    g_autofree char *text = unescaped(format);
    g_auto(GStrv) parts = g_regex_split_simple(SHAPE, text, G_REGEX_RAW, 0);
    bool converts = g_strv_length(parts) > 4;
    struct value_format *made;
    struct classad_expr *expr;

    if (!g_regex_match_simple(SHAPE, text, G_REGEX_RAW, 0)) {
        xp_fail(err, "'%s' may have one conversion, such as %%s, %%d, %%.1f or %%v", format);
        return NULL;
    }
    if (!(expr = classad_expr_parse(expression, CLASSAD_OLD, err))) {
        xp_wrap(err, "'%.200s'", expression);
        return NULL;
    }
    made = g_new0(struct value_format, 1);
    made->expr = expr;
    made->text = converts ? printf_text(parts) : g_steal_pointer(&text);
    if (converts)
        made->letter = *parts[3];
    return made;
}

void value_format_free(struct value_format *format)
{
    g_free(format->text);
    classad_expr_unref(format->expr);
    g_free(format);
}

static void print_number(const struct value_format *format, const struct classad_expr *value,
                         FILE *stream)
{
    struct classad *holder = classad_new();
    int64_t integer;
    double real;

    classad_set(holder, VALUE, value);
    if (strchr(INTEGER_LETTERS, format->letter) && classad_eval_int(holder, VALUE, NULL, &integer))
        fprintf(stream, format->text, (long long)integer);
    if (strchr(REAL_LETTERS, format->letter) && classad_eval_real(holder, VALUE, NULL, &real))
        fprintf(stream, format->text, real);
    classad_unref(holder);
}

static void print_text(const struct value_format *format, const struct classad_expr *value,
                       FILE *stream)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (format->letter == 'V')
        classad_expr_print(text, value, CLASSAD_OLD);
    else
        classad_literal_print(text, value);
    if (format->letter != 's' || classad_literal_type(value) != CLASSAD_UNDEFINED)
        fprintf(stream, format->text, xp_one_line(text->str));
}

void value_format_print(const struct value_format *format, const struct classad *ad, FILE *stream)
{
    struct classad_expr *value = classad_eval(format->expr, ad, NULL);

    if (format->letter && strchr(INTEGER_LETTERS REAL_LETTERS, format->letter))
        print_number(format, value, stream);
    else
        print_text(format, value, stream);
    classad_expr_unref(value);
}
