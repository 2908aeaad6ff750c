#include "workflow/charter.h"

#include <stdlib.h>
#include <string.h>

#include "job/job_command.h"

void charter_init(struct charter *charter)
{
    *charter = (struct charter){ 0 };
    for (int i = 0; i < CHARTER_TEXTS; i++)
        charter->text[i] = g_strdup("");
    for (int i = 0; i < CHARTER_LISTS; i++)
        charter->list[i] = g_new0(char *, 1);
}

void charter_clear(struct charter *charter)
{
    for (int i = 0; i < CHARTER_TEXTS; i++)
        charter_set_text(charter, i, NULL);
    for (int i = 0; i < CHARTER_LISTS; i++)
        charter_set_list(charter, i, NULL);
}

void charter_set_text(struct charter *charter, enum charter_text which, char *text)
{
    g_free(charter->text[which]);
    charter->text[which] = text;
}

void charter_set_list(struct charter *charter, enum charter_list which, char **list)
{
    g_strfreev(charter->list[which]);
    charter->list[which] = list;
}

void charter_append(struct charter *charter, enum charter_list which, const char *item)
{
    size_t count = g_strv_length(charter->list[which]);

    charter->list[which] = g_renew(char *, charter->list[which], count + 2);
    charter->list[which][count] = g_strdup(item);
    charter->list[which][count + 1] = NULL;
}

int charter_set_variables(struct charter *charter, const char *text, struct xp_error *err)
{
    bool is_quoted = strlen(text) > 1 && *text == '"' && g_str_has_suffix(text, "\"");
    g_autofree char *inner = g_strndup(text + is_quoted, strlen(text) - (is_quoted ? 2 : 0));
    g_auto(GStrv) variables = job_variables_split(inner, !is_quoted, err);

    if (!variables)
        return -1;
    for (char **variable = variables; *variable; variable++)
        charter_append(charter, CHARTER_ENVIRONMENT, *variable);
    job_variables_drop_repeats(charter->list[CHARTER_ENVIRONMENT]);
    return 0;
}

void charter_put(struct frame_buffer *out, const struct charter *charter)
{
    struct frame_buffer inner = { 0 };

    frame_begin(&inner, 0);
    frame_put_int(&inner, CHARTER_TEXTS);
    for (int i = 0; i < CHARTER_TEXTS; i++)
        frame_put_string(&inner, charter->text[i]);
    frame_put_int(&inner, CHARTER_LISTS);
    for (int i = 0; i < CHARTER_LISTS; i++)
        frame_put_strings(&inner, charter->list[i]);
    frame_put_int(&inner, CHARTER_NUMBERS);
    for (int i = 0; i < CHARTER_NUMBERS; i++)
        frame_put_int(&inner, charter->number[i]);
    frame_put_bytes(out, fields_of(&inner).bytes, fields_of(&inner).size);
    frame_buffer_clear(&inner);
}

int charter_read(struct charter *charter, struct fields fields, struct xp_error *err)
{
    struct frame in = fields_open(fields);

    for (int i = 0, count = (int)frame_get_range(&in, 0, CHARTER_TEXTS); i < count; i++)
        charter_set_text(charter, i, g_strdup(frame_get_string(&in)));
    for (int i = 0, count = (int)frame_get_range(&in, 0, CHARTER_LISTS); i < count; i++) {
        const char **list = frame_get_strings(&in);

        charter_set_list(charter, i, g_strdupv((char **)list));
        free(list);
    }
    for (int i = 0, count = (int)frame_get_range(&in, 0, CHARTER_NUMBERS); i < count; i++)
        charter->number[i] = (int)frame_get_range(&in, INT32_MIN, INT32_MAX);
    if (in.bad || !charter->list[CHARTER_FILES][0])
        return xp_fail(err, "the workflow's record makes no sense");
    return 0;
}

struct throttles charter_throttles(const struct charter *charter)
{
    const int *number = charter->number;

    return (struct throttles){
        .nodes = MAX(number[CHARTER_MAX_JOBS], 0),
        .idle_jobs = MAX(number[CHARTER_MAX_IDLE], 0),
        .scripts = { number[CHARTER_MAX_PRE], number[CHARTER_MAX_POST], number[CHARTER_MAX_HOLD] },
        .always_runs_post = number[CHARTER_ALWAYS_RUN_POST],
    };
}
