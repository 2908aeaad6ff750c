#include "schedd/roll.h"

#include <signal.h>

/* One may be innocent: its site manager died as it dialled. */
enum { FAILURES_TO_BAR = 3 };

static int member_count(const struct roll *roll)
{
    return (int)roll->entries->len;
}

struct roll *roll_new(const struct layout *layout, int64_t set)
{
    struct roll *roll = g_new(struct roll, 1);

    *roll = (struct roll){ layout, set, g_array_new(FALSE, TRUE, sizeof(struct roll_entry)) };
    roll_extend(roll);
    return roll;
}

void roll_free(struct roll *roll)
{
    if (roll)
        g_array_unref(roll->entries);
    g_free(roll);
}

void roll_extend(struct roll *roll)
{
    g_array_set_size(roll->entries, layout_member_count(roll->layout));
}

void roll_put(struct frame_buffer *out, const struct roll *roll)
{
    frame_put_int(out, roll->set);
    for (int i = 0; i < member_count(roll); i++) {
        frame_put_int(out, roll_at(roll, i)->state);
        frame_put_int(out, roll_at(roll, i)->is_launched);
        frame_put_int(out, roll_at(roll, i)->has_sandbox);
        frame_put_int(out, roll_at(roll, i)->failure);
    }
}

struct roll *roll_get(struct frame *in, const struct layout *layout)
{
    struct roll *roll = roll_new(layout, frame_get_int(in));

    for (int i = 0; i < member_count(roll); i++) {
        roll_at(roll, i)->state = frame_get_range(in, MEMBER_LIVE, MEMBER_GONE);
        roll_at(roll, i)->is_launched = frame_get_int(in);
        roll_at(roll, i)->has_sandbox = frame_get_int(in);
        roll_at(roll, i)->failure = (int)frame_get_int(in);
    }
    return roll;
}

/* Slots */

static int slots_in(const struct roll *roll, enum member_state state)
{
    int slots = 0;

    for (int i = 0; i < member_count(roll); i++)
        slots += roll_at(roll, i)->state == state ? layout_member(roll->layout, i)->nodes : 0;
    return slots;
}

int roll_slots(const struct roll *roll)
{
    return slots_in(roll, MEMBER_LIVE) + slots_in(roll, MEMBER_ASKED_BACK);
}

bool roll_has_launched(const struct roll *roll)
{
    for (int i = 0; i < member_count(roll); i++) {
        if (roll_at(roll, i)->state != MEMBER_GONE && roll_at(roll, i)->is_launched)
            return true;
    }
    return false;
}

bool roll_trim(struct roll *roll, int most_slots)
{
    int excess = slots_in(roll, MEMBER_LIVE) - most_slots;
    bool asks = excess > 0;

    for (int i = member_count(roll) - 1; excess > 0; i--) {
        if (roll_at(roll, i)->state == MEMBER_LIVE) {
            roll_at(roll, i)->state = MEMBER_ASKED_BACK;
            excess -= layout_member(roll->layout, i)->nodes;
        }
    }
    return asks;
}

/* Failures */

/* The usual exit codes are those of a manager that had joined, and these signals are sent to one.
 */
void roll_note_end(struct roll *roll, int member, const struct outcome *outcome)
{
    struct roll_entry *entry = roll_at(roll, member);

    entry->state = MEMBER_GONE;
    if (outcome->kind == OUTCOME_EXITED && outcome->code > MANAGER_JOB_FAILED)
        entry->failure = outcome->code;
    if (outcome->kind == OUTCOME_SIGNALLED && outcome->code != SIGKILL && outcome->code != SIGTERM)
        entry->failure = -outcome->code;
}

/* For each host, how many of its members have failed since the last that did not. */
static GHashTable *count_failures(const struct roll *roll)
{
    GHashTable *failures = g_hash_table_new(g_str_hash, g_str_equal);

    for (int i = 0; i < member_count(roll); i++) {
        char *host = layout_member(roll->layout, i)->host;
        int earlier = GPOINTER_TO_INT(g_hash_table_lookup(failures, host));

        g_hash_table_insert(failures, host,
                            GINT_TO_POINTER(roll_at(roll, i)->failure ? earlier + 1 : 0));
    }
    return failures;
}

static gboolean is_trusted(void *host XP_UNUSED, void *failures, void *context XP_UNUSED)
{
    return GPOINTER_TO_INT(failures) < FAILURES_TO_BAR;
}

char *roll_barred_hosts(const struct roll *roll)
{
    g_autoptr(GHashTable) failures = count_failures(roll);
    g_autofree void **hosts = NULL;

    g_hash_table_foreach_remove(failures, is_trusted, NULL);
    hosts = g_hash_table_get_keys_as_array(failures, NULL);
    return g_strjoinv(",", (char **)hosts);
}

bool roll_is_hopeless(const struct roll *roll)
{
    g_autoptr(GHashTable) failures = count_failures(roll);

    return roll_slots(roll) == 0 && g_hash_table_foreach_remove(failures, is_trusted, NULL) == 0;
}
