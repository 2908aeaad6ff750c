#include "transfer/plan.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "config/value_text.h"
#include "job/managed.h"
#include "job/manager.h"
#include "job/match_macros.h"
#include "job/rivalry.h"
#include "transfer/names.h"
#include "transfer/sandbox.h"

static const char *const attributes[PLAN_JOB_NAME] = {
    [PLAN_DIRECTORY] = "Iwd",
    [PLAN_PROGRAM] = "Cmd",
    [PLAN_STDIN] = "In",
    [PLAN_STDOUT] = "Out",
    [PLAN_STDERR] = "Err",
    [PLAN_INPUTS] = "TransferInput",
    [PLAN_OUTPUTS] = "TransferOutput",
    [PLAN_REMAPS] = "TransferOutputRemaps",
    [PLAN_DESTINATION] = "OutputDestination",
    [PLAN_OUTPUT_DIRECTORY] = "OutputDirectory",
    [PLAN_LOG] = "UserLog",
};

static struct plan *plan_new(void)
{
    struct plan *plan = g_new0(struct plan, 1);

    plan->remaps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    plan->filled = g_ptr_array_new_with_free_func(g_free);
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    for (int i = 0; i < PLAN_TEXT_COUNT; i++)
        g_free(plan->text[i]);
    g_strfreev(plan->inputs);
    g_strfreev(plan->outputs);
    g_hash_table_unref(plan->remaps);
    g_ptr_array_unref(plan->filled);
    g_free(plan);
}

static struct plan *with_lists(struct plan *plan)
{
    g_auto(GStrv) sides = name_split_remaps(plan->text[PLAN_REMAPS], NULL);

    plan->inputs = value_text_list(plan->text[PLAN_INPUTS], ",");
    plan->outputs = value_text_list(plan->text[PLAN_OUTPUTS], ",");
    plan->output_count = (int)g_strv_length(plan->outputs);
    for (char **side = sides; *side; side += 2) {
        char *name = name_tidy(side[0]);

        if (g_hash_table_contains(plan->remaps, name))
            g_free(name);
        else
            g_hash_table_insert(plan->remaps, name, g_strdup(side[1]));
    }
    return plan;
}

/* From an ad */

/* Whether it can neither lead to another folder nor add to a list, whatever stands around it. */
static bool is_harmless(const char *value)
{
    return value[strspn(value, ". \t\r\n\v\f")] && !strpbrk(value, "/\\,;=");
}

/* NULL if it has none. */
static char *value_of(const char *macro, const struct classad *job, const struct classad *slot,
                      struct xp_error *err)
{
    static const char name[] = "a file's name";
    struct classad *holder = classad_new();
    char *value = NULL;

    classad_chain(holder, job);
    classad_set_string(holder, name, macro);
    if (match_macros_fill(holder, slot, err) == 0)
        value = classad_eval_string(holder, name, NULL);
    classad_unref(holder);
    return value;
}

/* Fills in one macro at a time, to see what each brings. */
static int fill(struct plan *plan, GString *text, const struct classad *job,
                const struct classad *slot, struct mishap *mishap)
{
    for (const char *start = text->str; (start = strstr(start, MATCH_MACRO_START));) {
        const char *closing = start[strlen(MATCH_MACRO_START)] == '[' ? "])" : ")";
        const char *end = strstr(start, closing);
        gssize at = start - text->str;
        g_autofree char *macro = end ? g_strndup(start, end - start + strlen(closing)) : NULL;
        struct xp_error err;
        char *value;

        if (!macro)
            break;
        if (!(value = value_of(macro, job, slot, &err)))
            return mishap_set(mishap, MISHAP_FAILED, EINVAL, "%s", err.text);
        g_ptr_array_add(plan->filled, value);
        if (!is_harmless(value))
            return mishap_set(mishap, MISHAP_FAILED, EINVAL,
                              "%.200s is '%.200s' on this machine; in a file's name it may not be "
                              "empty or all dots, or hold any of / \\ , ; =",
                              macro, value);
        g_string_insert(g_string_erase(text, at, (gssize)strlen(macro)), at, value);
        start = text->str + at + strlen(value);
    }
    return 0;
}

static int fill_names(struct plan *plan, struct classad *job, const char *slot_text,
                      struct mishap *mishap)
{
    struct classad *slot = NULL;
    int rc = 0;

    for (int i = 0; i < PLAN_LOG && rc == 0; i++) {
        g_autofree char *written = classad_eval_string(job, attributes[i], NULL);
        g_autoptr(GString) text = g_string_new(written);
        g_autofree char *moved = sandbox_moved_file(job, attributes[i]);

        if (!strstr(text->str, MATCH_MACRO_START) ||
            (i >= PLAN_PROGRAM && i <= PLAN_STDERR && !moved))
            continue;
        if (!slot && !(slot = classad_parse(slot_text, CLASSAD_OLD, NULL)))
            slot = classad_new();
        match_macros_quote_exempt(text, job);
        rc = fill(plan, text, job, slot, mishap);
        classad_set_string(job, attributes[i], text->str);
    }
    classad_unref(slot);
    return rc;
}

static void read_texts(struct plan *plan, const struct classad *job)
{
    plan->text[PLAN_JOB_NAME] =
        g_strdup_printf("%" PRId64 ".%" PRId64 "#%" PRId64 "/%" PRId64,
                        classad_int_or(job, "ClusterId", 0), classad_int_or(job, "ProcId", 0),
                        classad_int_or(job, "QDate", 0), classad_int_or(job, MANAGER_MEMBER, 0));
    for (int i = 0; i < PLAN_JOB_NAME; i++) {
        char *text = i >= PLAN_PROGRAM && i <= PLAN_STDERR
                         ? sandbox_moved_file(job, attributes[i])
                         : classad_eval_string(job, attributes[i], NULL);

        if (i == PLAN_OUTPUTS)
            plan->number[PLAN_LISTS_OUTPUTS] = text != NULL;
        plan->text[i] = text ? text : g_strdup("");
    }
}

static void read_numbers(struct plan *plan, const struct classad *job)
{
    g_autofree char *when = classad_eval_string(job, "WhenToTransferOutput", NULL);
    int64_t *number = plan->number;

    number[PLAN_STREAMS_STDOUT] = classad_int_or(job, "StreamOut", false);
    number[PLAN_STREAMS_STDERR] = classad_int_or(job, "StreamErr", false);
    number[PLAN_PRESERVES_PATHS] = classad_int_or(job, "PreserveRelativePaths", false);
    number[PLAN_KEEPS_EVICTED] = when && g_ascii_strcasecmp(when, "ON_EXIT_OR_EVICT") == 0;
    number[PLAN_NEEDS_SUCCESS] = when && g_ascii_strcasecmp(when, "ON_SUCCESS") == 0;
    number[PLAN_SUCCESS_CODE] = classad_int_or(job, "JobSuccessExitCode", 0);
    number[PLAN_MOST_INPUT_MIB] = classad_int_or(job, "MaxTransferInputMB", -1);
    number[PLAN_MOST_OUTPUT_MIB] = classad_int_or(job, "MaxTransferOutputMB", -1);
    number[PLAN_SHARES_OUTPUTS] = classad_lookup(job, MANAGER_MEMBER) != NULL;
    number[PLAN_HAS_LEDGER] = job_is_managed(job) && managed_terms_of(job).recovers;
    number[PLAN_CACHES_OUTPUTS] = classad_int_or(job, "KeepOutputs", false) &&
                                  !number[PLAN_SHARES_OUTPUTS] && !number[PLAN_HAS_LEDGER];
    number[PLAN_IS_REPLICA] = classad_int_or(job, RIVAL_REPLICAS, 1) > 1;
    if (number[PLAN_HAS_LEDGER]) /* an evicted rank begins anew, and on any host */
        number[PLAN_KEEPS_EVICTED] = false;
    if (sandbox_merges_streams(job)) {
        number[PLAN_STREAMS_STDOUT] |= number[PLAN_STREAMS_STDERR];
        plan->text[PLAN_STDERR][0] = '\0';
    }
}

static int read_ad(struct plan *plan, struct classad *job, const char *slot, struct mishap *mishap)
{
    struct xp_error err = { "" };

    if (fill_names(plan, job, slot, mishap) < 0)
        return -1;
    read_texts(plan, job);
    read_numbers(plan, job);
    if (plan->text[PLAN_DIRECTORY][0] != '/')
        return mishap_set(mishap, MISHAP_FAILED, EINVAL, "the job's Iwd is not an absolute path");
    g_strfreev(name_split_remaps(plan->text[PLAN_REMAPS], &err));
    return *err.text ? mishap_set(mishap, MISHAP_FAILED, EINVAL, "%s", err.text) : 0;
}

struct plan *plan_of_job(const char *job, const char *slot, struct mishap *mishap)
{
    static GMutex ads_lock; /* ads are for one thread at a time */
    struct plan *plan = plan_new();
    struct xp_error err;
    struct classad *ad;
    int rc;

    g_mutex_lock(&ads_lock);
    if ((ad = classad_parse(job, CLASSAD_NEW, &err)))
        rc = read_ad(plan, ad, slot, mishap);
    else
        rc = mishap_set(mishap, MISHAP_FAILED, EINVAL, "cannot read the job's ad: %s", err.text);
    classad_unref(ad);
    g_mutex_unlock(&ads_lock);
    if (rc == 0)
        return with_lists(plan);
    plan_free(plan);
    return NULL;
}

/* On the wire */

void plan_put(struct frame_buffer *out, const struct plan *plan)
{
    for (int i = 0; i < PLAN_TEXT_COUNT; i++)
        frame_put_string(out, plan->text[i]);
    for (int i = 0; i < PLAN_NUMBER_COUNT; i++)
        frame_put_int(out, plan->number[i]);
}

/* An older release sends fewer numbers. */
struct plan *plan_get(struct frame *in)
{
    struct plan *plan = plan_new();

    for (int i = 0; i < PLAN_TEXT_COUNT; i++)
        plan->text[i] = g_strdup(frame_get_string(in));
    for (int i = 0; i < PLAN_NUMBER_COUNT && (i < PLAN_CACHES_OUTPUTS || in->at < in->end); i++)
        plan->number[i] = frame_get_int(in);
    return with_lists(plan);
}
