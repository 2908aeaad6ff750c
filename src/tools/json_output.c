#include "tools/json_output.h"

#include <glib.h>
#include <stdlib.h>

#include "base/text.h"

json_t *json_output_string(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return json_string(valid);
}

void json_output_print(const json_t *value)
{
    char *json = json_dumps(value, JSON_INDENT(2));

    if (!json)
        abort();
    json_output_write(stdout, json);
    putchar('\n');
    free(json);
}

/* JSON lets the control characters from DEL on stand in a string, but a terminal obeys them. */
void json_output_write(FILE *stream, const char *json)
{
    const char *unwritten = json;

    for (const char *at = json; *at; at = g_utf8_next_char(at)) {
        if ((unsigned char)*at < 0x7f || !xp_is_control(g_utf8_get_char(at)))
            continue;
        fwrite(unwritten, 1, at - unwritten, stream);
        fprintf(stream, "\\u%04x", g_utf8_get_char(at));
        unwritten = g_utf8_next_char(at);
    }
    fputs(unwritten, stream);
}
