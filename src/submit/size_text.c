#include "submit/size_text.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

static const char unit_letters[] = "KMGT";

/* HTCondor reads three decimals, and the same file should ask for the same size. */
enum { MOST_DECIMALS = 3 };

/* In bytes; 0 if text is not a unit. */
static double unit_of(const char *text)
{
    const char *letter = strchr(unit_letters, g_ascii_toupper(*text));

    if (!letter || !*letter)
        return 0;
    if (text[1] && g_ascii_strcasecmp(text + 1, "B") != 0 &&
        g_ascii_strcasecmp(text + 1, "iB") != 0)
        return 0;
    return ldexp(1, 10 * (int)(letter - unit_letters + 1));
}

bool size_text_parse(const char *text, int64_t unit, int64_t *size)
{
    const char *start = text + (*text == '+');
    size_t whole = strspn(start, DIGITS);
    size_t point = start[whole] == '.';
    size_t decimals = strspn(start + whole + point, DIGITS);
    const char *end = start + whole + point + decimals;
    const char *suffix = end + strspn(end, " \t");
    g_autofree char *number = g_strndup(start, whole + point + MIN(decimals, MOST_DECIMALS));
    double factor = *suffix ? unit_of(suffix) : (double)unit;
    double units = ceil(floor(g_ascii_strtod(number, NULL) * factor) / (double)unit);
    bool is_zero = start + strspn(start, "0.") >= end;

    if (whole + decimals == 0 || factor == 0 || units >= 0x1p62)
        return false;
    *size = MAX((int64_t)units, is_zero ? 0 : 1);
    return true;
}
