#include "flow/answer.h"

#include <string.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *flow_arguments_text(const struct classad *arguments)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    struct classad *sorted = classad_new();
    char *text;

    for (size_t i = 0; i < classad_count(arguments); i++)
        g_ptr_array_add(names, (char *)classad_fold_name(classad_name_at(arguments, i)));
    g_ptr_array_sort(names, compare_names);
    for (guint i = 0; i < names->len; i++)
        classad_set(sorted, names->pdata[i], classad_lookup(arguments, names->pdata[i]));
    text = classad_to_text(sorted);
    classad_unref(sorted);
    return text;
}

void flow_answer_put(struct frame_buffer *out, const struct flow_answer *answer)
{
    frame_put_int(out, answer->ordinal);
    frame_put_string(out, answer->activity);
    frame_put_string(out, answer->arguments);
    frame_put_int(out, answer->is_failure);
    frame_put_string(out, answer->value);
}

struct flow_answer flow_answer_get(struct frame *in)
{
    struct flow_answer answer;

    answer.ordinal = frame_get_range(in, 0, INT64_MAX / 2);
    answer.activity = frame_get_string(in);
    answer.arguments = frame_get_string(in);
    answer.is_failure = frame_get_int(in);
    answer.value = frame_get_string(in);
    return answer;
}
