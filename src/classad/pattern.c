/* PCRE2's own match limit starts afresh at each position of the subject, so it bounds nothing.
 * Callouts between the items of a pattern do the counting. */
#include "classad/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

enum { COMPILE_STEPS = 200, COMPILE_STEPS_PER_BYTE = 4, REACH_PER_STEP = 64 };

struct ca_pattern {
    pcre2_code *code;
    uint32_t flags;
    size_t reach; /* how far one item may read, only to fail and leave no trace of its work */
};

struct meter {
    struct ca_evaluation *evaluation;
    size_t position;
    size_t item_steps;
};

static uint32_t flags_of(const char *options)
{
    static const uint32_t flags[UCHAR_MAX + 1] = {
        ['i'] = PCRE2_CASELESS,
        ['m'] = PCRE2_MULTILINE,
        ['s'] = PCRE2_DOTALL,
        ['x'] = PCRE2_EXTENDED,
    };
    uint32_t all = PCRE2_AUTO_CALLOUT;

    for (; *options; options++)
        all |= flags[(unsigned char)*options];
    return all;
}

/* A back reference may read all of the subject, and x{1000} a thousand bytes. */
static size_t reach_of(const pcre2_code *code, const char *text)
{
    uint32_t back_references = 0;
    size_t reach = 0;

    pcre2_pattern_info(code, PCRE2_INFO_BACKREFMAX, &back_references);
    while ((text = strchr(text, '{'))) {
        size_t repeats = g_ascii_strtoull(++text, NULL, 10);

        reach = MAX(reach, repeats);
    }
    return back_references > 0 ? SIZE_MAX : reach;
}

struct ca_pattern *ca_pattern_new(struct ca_evaluation *evaluation, const char *text,
                                  const char *options)
{
    struct ca_pattern pattern = { .flags = flags_of(options) };
    size_t length = strlen(text);
    size_t size = 0;
    PCRE2_SIZE place;
    int cause;

    if (!ca_spend(evaluation, COMPILE_STEPS + COMPILE_STEPS_PER_BYTE * length))
        return NULL;
    pattern.code = pcre2_compile((PCRE2_SPTR)text, length, pattern.flags, &cause, &place, NULL);
    if (!pattern.code)
        return NULL;
    pattern.reach = reach_of(pattern.code, text);
    pcre2_pattern_info(pattern.code, PCRE2_INFO_SIZE, &size);
    ca_spend_bytes(evaluation, size);
    return g_memdup2(&pattern, sizeof pattern);
}

void ca_pattern_free(void *pattern)
{
    if (pattern)
        pcre2_code_free(((struct ca_pattern *)pattern)->code);
    g_free(pattern);
}

bool ca_pattern_has_options(const struct ca_pattern *pattern, const char *options)
{
    return pattern->flags == flags_of(options);
}

static int charge(pcre2_callout_block *progress, void *data)
{
    struct meter *meter = data;
    int64_t moved = llabs((int64_t)progress->current_position - (int64_t)meter->position);

    meter->position = progress->current_position;
    ca_spend(meter->evaluation, meter->item_steps + moved / CA_BYTES_PER_STEP);
    return ca_aborted(meter->evaluation) ? PCRE2_ERROR_CALLOUT : 0;
}

static void copy_groups(struct ca_match *match, const PCRE2_SIZE *offsets, int count)
{
    match->group_count = count > 0 ? count : CA_PATTERN_GROUPS;
    for (size_t i = 0; i < match->group_count; i++) {
        bool took_part = offsets[2 * i] != PCRE2_UNSET;

        match->groups[i].start = took_part ? offsets[2 * i] : 0;
        match->groups[i].end = took_part ? MAX(offsets[2 * i], offsets[2 * i + 1]) : 0;
    }
}

bool ca_pattern_find(struct ca_evaluation *evaluation, const struct ca_pattern *pattern,
                     struct ca_value subject, struct ca_match *match)
{
    static pcre2_match_context *context;
    static pcre2_match_data *data;
    size_t from = match ? match->from : 0;
    struct meter meter = { evaluation, from,
                           1 + MIN(pattern->reach, subject.length) / REACH_PER_STEP };
    int rc;

    if (!context) {
        context = pcre2_match_context_create(NULL);
        data = pcre2_match_data_create(CA_PATTERN_GROUPS, NULL);
        pcre2_set_heap_limit(context, CLASSAD_MAX_EVAL_BYTES / 1024);
    }
    pcre2_set_callout(context, charge, &meter);
    rc = pcre2_match(pattern->code, (PCRE2_SPTR)subject.string, subject.length, from,
                     match && match->not_empty ? PCRE2_NOTEMPTY_ATSTART : 0, data, context);
    if (rc >= 0 && match)
        copy_groups(match, pcre2_get_ovector_pointer(data), rc);
    if (rc < 0 && rc != PCRE2_ERROR_NOMATCH)
        ca_abort(evaluation);
    return rc >= 0;
}
