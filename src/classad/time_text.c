#include "classad/time_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int32_t ca_local_zone_s(int64_t epoch_s)
{
    time_t time = epoch_s;
    struct tm fields;

    return localtime_r(&time, &fields) ? fields.tm_gmtoff : 0;
}

bool ca_abstime_split(struct ca_value time, struct tm *fields)
{
    time_t shown = (uint64_t)time.integer + time.zone_s;

    if (!gmtime_r(&shown, fields))
        return false;
    fields->tm_zone = "UTC";
    return true;
}

/* Reads `count` digits after any separators. */
static bool read_field(const char **cursor, const char *end, int count, int *field)
{
    while (*cursor < end && !g_ascii_isdigit(**cursor))
        ++*cursor;
    if (*cursor == end)
        return false;
    for (*field = 0; count > 0 && *cursor < end && g_ascii_isdigit(**cursor); count--)
        *field = *field * 10 + *(*cursor)++ - '0';
    return count == 0;
}

/* Takes Z, +hh:mm or +hhmm off the end of the text. */
static bool cut_zone(const char *text, const char **end, int32_t *zone_s)
{
    size_t length = *end - text;
    size_t width = length >= 6 && (*end)[-3] == ':' ? 6 : 5;
    const char *sign = length >= width ? *end - width : "";
    const char *cursor = sign;
    int hours;
    int minutes;

    if (length > 0 && g_ascii_toupper((*end)[-1]) == 'Z') {
        --*end;
        *zone_s = 0;
        return true;
    }
    if ((*sign != '+' && *sign != '-') || !g_ascii_isdigit(sign[1]) ||
        !read_field(&cursor, *end, 2, &hours) || !read_field(&cursor, *end, 2, &minutes))
        return false;
    *end = sign;
    *zone_s = (*sign == '-' ? -1 : 1) * (hours * CA_HOUR_S + minutes * CA_MINUTE_S);
    return true;
}

struct ca_value ca_abstime_parse(const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    const char *end = trimmed + strlen(trimmed);
    struct tm fields = { .tm_mon = 1, .tm_mday = 1 };
    int *const rest[] = { &fields.tm_mon, &fields.tm_mday, &fields.tm_hour, &fields.tm_min,
                          &fields.tm_sec };
    int32_t zone_s = 0;
    bool has_zone = cut_zone(trimmed, &end, &zone_s);
    int64_t shown;

    text = trimmed;
    if (!read_field(&text, end, 4, &fields.tm_year))
        return ca_error();
    for (size_t i = 0; text < end && strcspn(text, G_CSET_DIGITS) < (size_t)(end - text); i++) {
        if (i == G_N_ELEMENTS(rest) || !read_field(&text, end, 2, rest[i]))
            return ca_error();
    }
    fields.tm_year -= 1900;
    fields.tm_mon -= 1;
    shown = timegm(&fields);
    if (!has_zone)
        zone_s = ca_local_zone_s(shown - ca_local_zone_s(shown));
    return ca_abstime(shown - zone_s, zone_s);
}

void ca_abstime_print(GString *out, struct ca_value time)
{
    struct tm fields = { 0 };
    int64_t zone_s = llabs(time.zone_s);

    ca_abstime_split(time, &fields);
    g_string_append_printf(
        out, "%04ld-%02d-%02dT%02d:%02d:%02d%c%02" PRId64 ":%02" PRId64, fields.tm_year + 1900L,
        fields.tm_mon + 1, fields.tm_mday, fields.tm_hour, fields.tm_min, fields.tm_sec,
        time.zone_s > 0 ? '+' : '-', zone_s / CA_HOUR_S, zone_s / CA_MINUTE_S % 60);
}

static const char *skip_spaces(const char *text)
{
    while (g_ascii_isspace(*text))
        text++;
    return text;
}

/* The seconds in one of the number that ends at `mark`; 0 if that is no mark of a unit. A colon
 * stands for hours or minutes, by whether another follows. */
static int unit_s(const char *mark)
{
    switch (g_ascii_tolower(*mark)) {
    case '+':
    case 'd':
        return CA_DAY_S;
    case 'h':
        return CA_HOUR_S;
    case ':':
        return strpbrk(mark + 1, ":mM") ? CA_HOUR_S : CA_MINUTE_S;
    case 'm':
        return CA_MINUTE_S;
    case 's':
    case '\0':
        return 1;
    default:
        return 0;
    }
}

struct ca_value ca_reltime_parse(const char *text)
{
    bool negative = *(text = skip_spaces(text)) == '-';
    int previous_unit = CA_DAY_S + 1;
    double seconds = 0;

    text = skip_spaces(text + negative);
    do {
        char *end;
        double count = g_ascii_strtod(text, &end);
        const char *mark = skip_spaces(end);
        int unit = unit_s(mark);

        if (end == text || signbit(count) || unit == 0 || unit >= previous_unit)
            return ca_error();
        seconds += count * unit;
        previous_unit = unit;
        text = skip_spaces(*mark ? mark + 1 : mark);
    } while (*text);
    return ca_reltime(negative ? -seconds : seconds);
}

void ca_span_print(GString *out, int64_t seconds, int first_digits)
{
    static const struct {
        uint64_t size_s;
        const char *mark;
    } units[] = { { CA_DAY_S, "+" }, { CA_HOUR_S, ":" }, { CA_MINUTE_S, ":" }, { 1, "" } };
    uint64_t rest = seconds < 0 ? -(uint64_t)seconds : (uint64_t)seconds;
    size_t first = 0;

    while (rest < units[first].size_s && units[first].size_s > 1)
        first++;
    g_string_append(out, seconds < 0 ? "-" : "");
    for (size_t i = first; i < G_N_ELEMENTS(units); i++) {
        int digits = i == 0 ? 1 : i == first ? first_digits : 2;

        g_string_append_printf(out, "%0*" PRIu64 "%s", digits, rest / units[i].size_s,
                               units[i].mark);
        rest %= units[i].size_s;
    }
}
