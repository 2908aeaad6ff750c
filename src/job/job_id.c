#include "job/job_id.h"

#include <glib.h>

static bool parse_part(const char *text, guint64 min, guint64 *part)
{
    return g_ascii_string_to_unsigned(text, 10, min, INT32_MAX, part, NULL);
}

bool job_range_parse(const char *text, struct job_range *range)
{
    char **parts = g_strsplit(text, ".", 2);
    guint64 cluster = 0;
    guint64 proc = 0;
    bool valid = parts[0] && parse_part(parts[0], 1, &cluster);

    /* "12." is how xsubmit ends its sentence, and people paste it. */
    if (valid && parts[1] && *parts[1]) {
        valid = parse_part(parts[1], 0, &proc);
        range->first = range->last = job_id_make((int)cluster, (int)proc);
    } else if (valid) {
        *range = job_range_of_cluster((int)cluster);
    }
    g_strfreev(parts);
    return valid;
}
