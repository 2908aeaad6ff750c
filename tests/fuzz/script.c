#include "fuzz/script.h"

#include <glib.h>
#include <string.h>

enum { DEEPEST = 4, MUCH = 3 << 20 };
enum { LENGTH_SIZE = 3 }; /* by which the length of a padded string may grow */

/* How many bytes the next %+ or %* may still bring. */
static size_t room;

static void pad(GString *bytes, size_t most)
{
    size_t size = MIN(most, room);

    g_string_set_size(bytes, bytes->len + size);
    memset(bytes->str + bytes->len - size, '\xff', size);
    room -= size;
}

static void put_text(struct frame_buffer *out, const char *text)
{
    g_autoptr(GString) bytes = g_string_new(NULL);

    for (; *text; text++) {
        if (*text == '%' && g_ascii_isxdigit(text[1]) && g_ascii_isxdigit(text[2])) {
            g_string_append_c(bytes,
                              g_ascii_xdigit_value(text[1]) << 4 | g_ascii_xdigit_value(text[2]));
            text += 2;
        } else if (*text == '%' && (text[1] == '+' || text[1] == '*')) {
            pad(bytes, *++text == '+' ? MUCH : SIZE_MAX);
        } else {
            g_string_append_c(bytes, *text);
        }
    }
    frame_put_bytes(out, bytes->str, bytes->len);
}

/* Returns the words after the closing brace. */
static char *const *put_fields(struct frame_buffer *out, char *const *words, int depth)
{
    while (*words) {
        const char *word = *words++;
        struct frame_buffer inner = { 0 };

        if (*word == '}' && depth > 0)
            break;
        if (*word == '{' && depth < DEEPEST) {
            frame_begin(&inner, 0);
            words = put_fields(&inner, words, depth + 1);
            frame_put_bytes(out, inner.data + FRAME_HEADER_SIZE, inner.size - FRAME_HEADER_SIZE);
            frame_buffer_clear(&inner);
        } else if (*word == '\'') {
            put_text(out, word + 1);
        } else {
            frame_put_int(out, g_ascii_strtoll(word, NULL, 10));
        }
    }
    return words;
}

static bool is_padded(char *const *words)
{
    while (*words && !strstr(*words, "%+") && !strstr(*words, "%*"))
        words++;
    return *words;
}

void script_put_fields(struct frame_buffer *out, char *const *words)
{
    size_t start = out->size;
    size_t unpadded;

    room = 0;
    put_fields(out, words, 0);
    unpadded = out->size - out->last_frame - FRAME_HEADER_SIZE;
    if (!is_padded(words) || unpadded + LENGTH_SIZE > FRAME_MAX_BODY)
        return;
    room = FRAME_MAX_BODY - unpadded - LENGTH_SIZE;
    out->size = start;
    put_fields(out, words, 0);
}

void script_put_frame(struct frame_buffer *out, char *const *words)
{
    if (!*words)
        return;
    frame_begin(out, (guint8)g_ascii_strtoll(words[0], NULL, 10));
    script_put_fields(out, words + 1);
}
