#include "match/set.h"

#include <inttypes.h>
#include <string.h>

#include "job/managed.h"
#include "job/parallel.h"

/* With a blank, these are names that no submit file can give. */
#define SLOTS "set slots"
#define SPANS_SITES "set spans sites"
#define MOST_SLOTS "set most slots"
#define GROWS "set grows"
#define SPREADS "set spreads"
#define PART_FORMAT "set part %u"

static void part_clear(void *part)
{
    classad_unref(((struct set_part *)part)->ad);
}

static void add_part(struct set *set, const struct classad *ad, int slots)
{
    if (!set->parts) {
        set->parts = g_array_new(FALSE, FALSE, sizeof(struct set_part));
        g_array_set_clear_func(set->parts, part_clear);
    }
    g_array_append_vals(set->parts, &(struct set_part){ classad_ref(ad), slots }, 1);
    set->slots += slots;
}

void set_clear(struct set *set)
{
    g_clear_pointer(&set->parts, g_array_unref);
    *set = (struct set){ 0 };
}

static bool is_same_class(const struct classad *a, const struct classad *b)
{
    bool is_same = classad_count(a) == classad_count(b);

    for (size_t i = 0; is_same && i < classad_count(a); i++)
        is_same = g_ascii_strcasecmp(classad_name_at(a, i), classad_name_at(b, i)) == 0 &&
                  classad_expr_equal(classad_expr_at(a, i), classad_expr_at(b, i));
    return is_same;
}

int set_add_job(struct set *set, const struct classad *job, const struct classad *class_ad)
{
    int slots = parallel_nodes(job);

    if (!set->parts) {
        set->spans_sites = parallel_spans_sites(job);
        set->most_slots = job_is_managed(job) ? parallel_most_slots(job) : 0;
        set->spreads = set->most_slots > 0 && managed_terms_of(job).has_backups;
    } else {
        set->most_slots = 0; /* jobs that run as one are native, whatever xqedit has done */
    }
    for (guint i = 0; set->parts && i < set->parts->len; i++) {
        if (is_same_class(set_part_at(set, i)->ad, class_ad)) {
            set_part_at(set, i)->slots += slots;
            set->slots += slots;
            return (int)i;
        }
    }
    add_part(set, class_ad, slots);
    return (int)set->parts->len - 1;
}

static struct classad *with_slots(const struct set_part *part)
{
    struct classad *ad = classad_copy(part->ad);

    classad_set_int(ad, SLOTS, part->slots);
    return ad;
}

struct classad *set_class_ad(const struct set *set)
{
    struct classad *whole = with_slots(set_part_at(set, 0));

    classad_set_bool(whole, SPANS_SITES, set->spans_sites);
    if (set->most_slots > 0) {
        classad_set_int(whole, MOST_SLOTS, set->most_slots);
        classad_set_int(whole, GROWS, set->grows);
    }
    if (set->spreads)
        classad_set_bool(whole, SPREADS, true);
    for (guint i = 1; i < set->parts->len; i++) {
        struct classad *ad = with_slots(set_part_at(set, i));
        g_autofree char *name = g_strdup_printf(PART_FORMAT, i);
        g_autofree char *text = classad_to_text(ad);

        classad_set_string(whole, name, text);
        classad_unref(ad);
    }
    return whole;
}

bool class_ad_is_set(const struct classad *class_ad)
{
    return classad_lookup(class_ad, SLOTS);
}

int class_ad_most_slots(const struct classad *class_ad)
{
    int64_t slots = classad_int_or(class_ad, MOST_SLOTS, 0);

    return (int)CLAMP(slots, 0, PARALLEL_MOST_NODES);
}

bool set_is_own_attribute(const char *name)
{
    return g_str_has_prefix(name, "set ");
}

static void read_part(struct set *set, const struct classad *ad)
{
    int64_t slots = classad_int_or(ad, SLOTS, 1);

    add_part(set, ad, (int)CLAMP(slots, 1, PARALLEL_MOST_NODES));
}

bool set_read(const struct classad *class_ad, struct set *set)
{
    struct classad *first;

    *set = (struct set){ 0 };
    if (!class_ad_is_set(class_ad))
        return false;
    set->spans_sites = classad_int_or(class_ad, SPANS_SITES, false);
    set->most_slots = class_ad_most_slots(class_ad);
    set->grows = set->most_slots > 0 ? classad_int_or(class_ad, GROWS, 0) : 0;
    set->spreads = classad_int_or(class_ad, SPREADS, false);
    first = classad_copy(class_ad);
    read_part(set, first);
    while (set->slots <= PARALLEL_MOST_NODES) {
        g_autofree char *name = g_strdup_printf(PART_FORMAT, set->parts->len);
        g_autofree char *text = classad_eval_string(first, name, NULL);
        struct classad *ad = text ? classad_parse(text, CLASSAD_NEW, NULL) : NULL;

        if (!ad)
            break;
        read_part(set, ad);
        classad_remove(first, name);
        classad_unref(ad);
    }
    classad_unref(first);
    return true;
}

/* Members: "SET INDEX COUNT SLOTS..." */

enum { LEADING_NUMBERS = 3 };

char *set_member_text(const struct set_member *member)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%" PRId64 " %d %d", member->set, member->index, member->count);
    for (guint i = 0; i < member->slots->len; i++)
        g_string_append_printf(text, " %d", g_array_index(member->slots, int, i));
    return g_string_free(text, FALSE);
}

static bool read_number(const char *word, int *number)
{
    int64_t value = 0;
    bool is_good = g_ascii_string_to_signed(word, 10, 0, PARALLEL_MOST_NODES, &value, NULL);

    *number = (int)value;
    return is_good;
}

bool set_member_read(const char *text, struct set_member *member)
{
    g_auto(GStrv) words = g_strsplit(text, " ", LEADING_NUMBERS + PARALLEL_MOST_NODES);
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(int));
    int total = 0;

    if (g_strv_length(words) <= LEADING_NUMBERS ||
        !g_ascii_string_to_signed(words[0], 10, 1, INT64_MAX, &member->set, NULL) ||
        !read_number(words[1], &member->index) || !read_number(words[2], &member->count) ||
        member->index >= member->count)
        return false;
    for (char **word = words + LEADING_NUMBERS; *word; word++) {
        int count;

        if (!read_number(*word, &count) || (total += count) > PARALLEL_MOST_NODES)
            return false;
        g_array_append_val(slots, count);
    }
    member->slots = total > 0 ? g_steal_pointer(&slots) : NULL;
    return total > 0;
}

int set_member_slots(const struct set_member *member)
{
    int total = 0;

    for (guint i = 0; i < member->slots->len; i++)
        total += g_array_index(member->slots, int, i);
    return total;
}
