#include "steward/steward.h"

#include <stdarg.h>
#include <stdlib.h>

#include "steward/scripts.h"
#include "wire/messages.h"

enum { MOST_REMEMBERED = 10000 };

struct frame_buffer *steward_begin(struct steward *steward, int type)
{
    frame_begin(&steward->schedd.out, type);
    return &steward->schedd.out;
}

void steward_flush(struct steward *steward)
{
    if (channel_flush(&steward->schedd) < 0)
        scripts_end_with_process();
}

void steward_remark(struct steward *steward, const char *format, ...)
{
    va_list args;
    char *text;

    va_start(args, format);
    text = g_strdup_vprintf(format, args);
    va_end(args);
    if (g_hash_table_size(steward->remarks) == MOST_REMEMBERED)
        g_hash_table_remove_all(steward->remarks);
    if (g_hash_table_add(steward->remarks, text))
        frame_put_string(steward_begin(steward, MSG_REMARK), text);
}
