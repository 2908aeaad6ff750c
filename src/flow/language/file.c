#include "flow/language/file.h"

#include <string.h>

#include "base/text.h"

enum { LONGEST_SHOWN_TEXT = 80 };

struct fl_file *fl_file_new(struct flow_arena *arena, const char *name, const char *text)
{
    struct fl_file *file = g_new(struct fl_file, 1);

    *file = (struct fl_file){
        .arena = arena,
        .name = name,
        .text = text,
        .tokens = g_array_new(FALSE, FALSE, sizeof(struct fl_token)),
        .imports = fl_no_values(arena),
        .parameters = fl_no_values(arena),
        .activities = fl_no_pointers(arena),
        .catalogues = fl_no_pointers(arena),
        .processes = fl_no_pointers(arena),
    };
    return file;
}

void fl_file_free(struct fl_file *file)
{
    g_array_unref(file->tokens);
    g_free(file);
}

struct flow_place fl_place_at(const struct fl_file *file, int index)
{
    const struct fl_token *token = fl_token_at(file, index);

    return (struct flow_place){ file->name, token->line, token->column };
}

struct fl_name fl_name_at(const struct fl_file *file, int index)
{
    return (struct fl_name){ fl_token_at(file, index)->text, fl_place_at(file, index) };
}

bool fl_follows_gap(const struct fl_file *file, int index)
{
    const struct fl_token *before = fl_token_at(file, index - 1);

    return before->offset + before->length < fl_token_at(file, index)->offset;
}

static void cut_short(GString *text)
{
    size_t length = LONGEST_SHOWN_TEXT - strlen("...");

    while (length > 0 && (text->str[length] & 0xc0) == 0x80)
        length--;
    g_string_append(g_string_truncate(text, length), "...");
}

const char *fl_shown_text(const struct fl_file *file, struct fl_span span)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *shown = NULL;

    for (int i = span.first; i <= span.last && text->len <= LONGEST_SHOWN_TEXT; i++) {
        const struct fl_token *token = fl_token_at(file, i);

        if (i > span.first && fl_follows_gap(file, i))
            g_string_append_c(text, ' ');
        g_string_append_len(text, file->text + token->offset,
                            MIN(token->length, LONGEST_SHOWN_TEXT + 1));
    }
    if (text->len > LONGEST_SHOWN_TEXT)
        cut_short(text);
    shown = xp_shown_line(text->str);
    return fl_copy_text(file->arena, shown, strlen(shown));
}
