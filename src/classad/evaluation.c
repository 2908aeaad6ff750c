#include "classad/evaluation.h"

#include <string.h>

enum { BLOCK_SIZE = 8192, PRINT_STEPS = 8, PRINTED_BYTES_PER_STEP = 2 };

struct ca_cleanup {
    struct ca_cleanup *next;
    GDestroyNotify release;
    void *resource;
};

/* One that passed a limit has used all that it was given, and one more. A cycle is found early. */
static int64_t steps_used(const struct ca_evaluation *evaluation)
{
    int64_t left = MAX(evaluation->steps_left, evaluation->steps_at_cycle);
    int64_t bytes = (int64_t)(evaluation->bytes_given - evaluation->bytes_left);

    return MAX(evaluation->steps_given - left, bytes / CA_BYTES_PER_STEP);
}

void ca_evaluation_end(struct ca_evaluation *evaluation)
{
    classad_charge(steps_used(evaluation));
    while (evaluation->cleanups) {
        struct ca_cleanup *cleanup = evaluation->cleanups;

        evaluation->cleanups = cleanup->next;
        cleanup->release(cleanup->resource);
        g_free(cleanup);
    }
}

struct ca_value ca_abort(struct ca_evaluation *evaluation)
{
    evaluation->steps_left = -1;
    return ca_error();
}

struct ca_value ca_abort_too_deep(struct ca_evaluation *evaluation)
{
    if (!ca_aborted(evaluation))
        evaluation->steps_at_cycle = evaluation->steps_left;
    return ca_abort(evaluation);
}

struct ca_value ca_contain_cycle(struct ca_evaluation *evaluation, struct ca_value result)
{
    if (evaluation->steps_at_cycle < 0)
        return result;
    evaluation->steps_left = evaluation->steps_at_cycle;
    evaluation->steps_at_cycle = -1;
    return ca_error();
}

bool ca_spend_bytes(struct ca_evaluation *evaluation, size_t bytes)
{
    if (bytes > evaluation->bytes_left)
        ca_abort(evaluation);
    evaluation->bytes_left -= MIN(bytes, evaluation->bytes_left);
    return !ca_aborted(evaluation);
}

void ca_defer(struct ca_evaluation *evaluation, GDestroyNotify release, void *resource)
{
    struct ca_cleanup *cleanup = g_new(struct ca_cleanup, 1);

    *cleanup = (struct ca_cleanup){ evaluation->cleanups, release, resource };
    evaluation->cleanups = cleanup;
}

static void add_block(struct ca_evaluation *evaluation, size_t size)
{
    ca_spend_bytes(evaluation, size);
    evaluation->free_start = g_malloc(size);
    evaluation->free_end = evaluation->free_start + size;
    ca_defer(evaluation, g_free, evaluation->free_start);
}

void *ca_allocate(struct ca_evaluation *evaluation, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > (size_t)(evaluation->free_end - evaluation->free_start))
        add_block(evaluation, MAX(size, BLOCK_SIZE));
    evaluation->free_start += size;
    return evaluation->free_start - size;
}

struct ca_value ca_copy_string(struct ca_evaluation *evaluation, const char *bytes, size_t length)
{
    char *copy;

    if (length > evaluation->bytes_left)
        return ca_abort(evaluation);
    copy = memcpy(ca_allocate(evaluation, length + 1), bytes, length);
    copy[length] = '\0';
    return ca_string(copy, length);
}

struct ca_value ca_take_string(struct ca_evaluation *evaluation, GString *text)
{
    struct ca_value string = ca_copy_string(evaluation, text->str, text->len);

    g_string_free(text, TRUE);
    return string;
}

struct ca_value ca_take_printed(struct ca_evaluation *evaluation, GString *text)
{
    ca_spend(evaluation, PRINT_STEPS + (int64_t)text->len / PRINTED_BYTES_PER_STEP);
    return ca_take_string(evaluation, text);
}

bool ca_string_fits(struct ca_evaluation *evaluation, const GString *text)
{
    if (text->len > evaluation->bytes_left)
        ca_abort(evaluation);
    return !ca_aborted(evaluation);
}
