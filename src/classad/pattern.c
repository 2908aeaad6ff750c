/* PCRE2's own match limit starts afresh at each position of the subject, so it bounds nothing.
 * Callouts between the items of a pattern do the counting. */
#include "classad/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

enum { COMPILE_STEPS = 200, COMPILE_STEPS_PER_BYTE = 4, REACH_PER_STEP = 64 };
enum { CALLOUT_WORK = 2 }; /* an item takes longer than its one step of the limit */
enum { CASELESS_RANGE_STEPS = CLASSAD_MAX_EVAL_STEPS / 8, CLASS_BYTES_PER_TEST = 4 };

struct ca_pattern {
    pcre2_code *code;
    uint32_t flags;
    size_t reach; /* how far one item may read, only to fail and leave no trace of its work */
    size_t tests; /* how many it may take to judge one character, beyond the usual one */
};

struct meter {
    struct ca_evaluation *evaluation;
    size_t position;
    size_t item_steps;
    size_t tests;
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

/* As in (*UTF) and (*UCP). */
static bool sets_mode(const char *text)
{
    return g_str_has_prefix(text, "(*");
}

/* A class of Unicode characters is a list that is gone through, and no bitmap. */
static size_t tests_of(const char *text)
{
    bool is_wide = sets_mode(text) || strstr(text, "\\p") || strstr(text, "\\P");

    return is_wide ? 1 + strlen(text) / CLASS_BYTES_PER_TEST : 0;
}

/* To ignore case in a range, PCRE2 looks at each of its characters, which may be a million. */
static int64_t range_steps(const char *text, uint32_t flags)
{
    int64_t steps = 0;

    if (!sets_mode(text) || !(flags & PCRE2_CASELESS || (strstr(text, "(?") && strchr(text, 'i'))))
        return 0;
    while ((text = strchr(text, '-'))) {
        unsigned char last = *++text;

        if (last == '\\' || last >= 0xe0 || g_ascii_isspace(last))
            steps += CASELESS_RANGE_STEPS;
    }
    return steps;
}

struct ca_pattern *ca_pattern_new(struct ca_evaluation *evaluation, const char *text,
                                  const char *options)
{
    struct ca_pattern pattern = { .flags = flags_of(options), .tests = tests_of(text) };
    size_t length = strlen(text);
    size_t size = 0;
    PCRE2_SIZE place;
    int cause;

    if (!ca_spend(evaluation, COMPILE_STEPS + COMPILE_STEPS_PER_BYTE * length) ||
        !ca_spend(evaluation, range_steps(text, pattern.flags)))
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
    classad_meter.work += CALLOUT_WORK;
    ca_spend(meter->evaluation,
             meter->item_steps + (moved + (moved + 1) * meter->tests) / CA_BYTES_PER_STEP);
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
    size_t reach = MIN(pattern->reach, subject.length);
    struct meter meter = { evaluation, from, 1 + reach * (1 + pattern->tests) / REACH_PER_STEP,
                           pattern->tests };
    int rc;

    /* One item may pass over all of the subject before it is charged. */
    if (!ca_spend(evaluation, subject.length * pattern->tests / CA_BYTES_PER_STEP))
        return false;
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
