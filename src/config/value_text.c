#include "config/value_text.h"

#include <math.h>
#include <string.h>

#include "classad/classad.h"
#include "config/macros.h"

#define HOLDER "xpool_value"

/* An ad whose attribute HOLDER is text, unless that is no expression. */
static struct classad *ad_holding(const char *text)
{
    struct classad *ad = classad_new();

    classad_set_text(ad, HOLDER, text, CLASSAD_OLD, NULL);
    return ad;
}

bool value_text_int(const char *text, int64_t *value)
{
    struct classad *ad;
    gint64 plain;
    bool found;

    if (g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &plain, NULL)) {
        *value = plain;
        return true;
    }
    ad = ad_holding(text);
    found = classad_eval_int(ad, HOLDER, NULL, value);
    classad_unref(ad);
    return found;
}

bool value_text_real(const char *text, double *value)
{
    char *end;
    double plain = g_ascii_strtod(text, &end);
    struct classad *ad;
    bool found;

    if (end > text && *end == '\0' && isfinite(plain)) {
        *value = plain;
        return true;
    }
    ad = ad_holding(text);
    found = classad_eval_real(ad, HOLDER, NULL, value);
    classad_unref(ad);
    return found;
}

bool value_text_bool(const char *text, bool *value)
{
    double number = g_ascii_strcasecmp(text, "yes") == 0;

    if (number == 0 && g_ascii_strcasecmp(text, "no") != 0 && !value_text_real(text, &number))
        return false;
    *value = number != 0;
    return true;
}

char **value_text_list(const char *text, const char *separators)
{
    char **items = g_strsplit_set(text, separators, -1);
    char **kept = items;

    for (char **item = items; *item; item++) {
        if (*g_strstrip(*item))
            *kept++ = *item;
        else
            g_free(*item);
    }
    *kept = NULL;
    return items;
}

static int compare_bytes(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int compare_names(const void *a, const void *b)
{
    return g_ascii_strcasecmp(*(char *const *)a, *(char *const *)b);
}

void value_text_replace(GString *text, const char *part, const char *with)
{
    g_autofree char *original = *part && strstr(text->str, part) ? g_strdup(text->str) : NULL;
    const char *rest = original;
    const char *end = original ? original + text->len : NULL;
    size_t length = strlen(part);

    if (!original)
        return;
    g_string_truncate(text, 0);
    for (const char *found; (found = memmem(rest, end - rest, part, length)); rest = found + length)
        g_string_append(g_string_append_len(text, rest, found - rest), with);
    g_string_append(text, rest);
}

size_t value_text_replaced_length(const char *text, const char *part, const char *with)
{
    const char *end = strchr(text, '\0');
    size_t part_length = strlen(part);
    size_t length = end - text;
    size_t count = 0;

    for (; *part && (text = memmem(text, end - text, part, part_length)); text += part_length)
        count++;
    return length - count * part_length + count * strlen(with);
}

void value_text_sort(char **items, size_t count, bool names)
{
    if (count > 1)
        qsort(items, count, sizeof *items, names ? compare_names : compare_bytes);
}

static char *with_bytes_as_characters(const char *text)
{
    GString *wide = g_string_new(NULL);

    for (; *text; text++)
        g_string_append_unichar(wide, (unsigned char)*text);
    return g_string_free(wide, FALSE);
}

/* GLib aborts on some text that is not UTF-8. */
bool value_text_matches(const char *pattern, const char *text)
{
    g_autofree char *wide_pattern = NULL;
    g_autofree char *wide_text = NULL;

    if (g_utf8_validate(pattern, -1, NULL) && g_utf8_validate(text, -1, NULL))
        return g_pattern_match_simple(pattern, text);
    wide_pattern = with_bytes_as_characters(pattern);
    wide_text = with_bytes_as_characters(text);
    return g_pattern_match_simple(wide_pattern, wide_text);
}

char *value_text_after_word(const char *text, const char *word)
{
    size_t length = strlen(word);

    if (macros_name_length(text) != length || g_ascii_strncasecmp(text, word, length) != 0)
        return NULL;
    return (char *)text + length + strspn(text + length, " \t");
}
