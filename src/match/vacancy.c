#include "match/vacancy.h"

#include <string.h>

#include "classad/meter.h"
#include "job/parallel.h"

enum { TRIAL_STEPS = 50 }; /* apart from its expressions */

struct vacancy vacancy_of(void *machine, const char *name, const struct classad *ad,
                          const struct share *room)
{
    g_autofree char *site = classad_eval_string(ad, "Site", NULL);

    return (struct vacancy){ machine, name, ad, g_intern_string(site ? site : ""), .room = *room };
}

/* Slots */

/* One slot's job, and its machine as it is being filled. */
struct trial {
    const struct classad *job;
    struct classad *view;
};

static bool judge(const struct trial *trial, const struct share *room, struct share *request)
{
    if (room->of[RESOURCE_CPUS] <= 0 || classad_ration_is_spent())
        return false;
    classad_charge(TRIAL_STEPS);
    share_publish(room, trial->view);
    return share_match(trial->job, trial->view, room, request);
}

/* A machine that is pictured without its jobs lists all its GPUs only until one is taken. */
static void pin_gpus(struct classad *view)
{
    const struct classad_expr *gpus = classad_lookup(view, "AvailableGPUs");
    struct classad_expr *list = gpus ? classad_eval(gpus, view, NULL) : NULL;

    if (list)
        classad_set(view, "AvailableGPUs", list);
    classad_expr_unref(list);
}

/* The machine's list of free GPUs does not shrink as slots are supposed. */
static int64_t suitable_gpus(const struct trial *trial)
{
    struct classad *job;
    int64_t count = INT64_MAX;

    if (!classad_lookup(trial->job, "RequireGPUs"))
        return count;
    pin_gpus(trial->view);
    job = classad_new();
    classad_chain(job, trial->job);
    classad_set_text(job, "suitable", "countMatches(MY.RequireGPUs, TARGET.AvailableGPUs)",
                     CLASSAD_NEW, NULL);
    classad_eval_int(job, "suitable", trial->view, &count);
    classad_unref(job);
    return count;
}

static int times_within(const struct share *room, const struct share *request, int most)
{
    int64_t times = most;

    for (int i = 0; i < SHARE_SIZE; i++) {
        if (request->of[i] > 0)
            times = MIN(times, room->of[i] / request->of[i]);
    }
    return (int)times;
}

static struct share times(struct share share, int factor)
{
    for (int i = 0; i < SHARE_SIZE; i++)
        share.of[i] *= factor;
    return share;
}

/* If the last that there is room for asks the same as the first, so do those between them. */
static bool take_alike(const struct trial *trial, struct share room, const struct share *first,
                       int most, struct portion *portion)
{
    int slots = times_within(&room, first, most);
    struct share others = times(*first, slots - 1);
    struct share last;

    share_subtract(&room, &others);
    if (slots > 1 && (!judge(trial, &room, &last) || memcmp(&last, first, sizeof last) != 0))
        return false;
    portion->slots = slots;
    portion->share = times(*first, slots);
    return true;
}

static void take_singly(const struct trial *trial, struct share room, int most,
                        struct portion *portion)
{
    struct share request;

    for (; portion->slots < most && judge(trial, &room, &request); portion->slots++) {
        share_subtract(&room, &request);
        share_add(&portion->share, &request);
    }
}

struct portion vacancy_take(const struct vacancy *vacancy, const struct share *room,
                            const struct set *set, guint part, int most)
{
    const struct set_part *wanted = set_part_at(set, part);
    struct trial trial = { wanted->ad, classad_new() };
    struct portion portion = { .part = part };
    struct share first;

    classad_chain(trial.view, vacancy->ad);
    if (judge(&trial, room, &first)) {
        int64_t gpus = first.of[RESOURCE_GPUS];

        portion.rank = classad_rank(trial.job, trial.view);
        if (gpus > 0) {
            int64_t served = suitable_gpus(&trial) / gpus;

            most = (int)CLAMP(served, 1, most);
        }
        if (!take_alike(&trial, *room, &first, most, &portion))
            take_singly(&trial, *room, MIN(most, wanted->slots), &portion);
    }
    classad_unref(trial.view);
    return portion;
}

struct portion vacancy_fill(struct vacancy *vacancy, const struct share *room,
                            const struct set *set, guint part)
{
    if (part > 0)
        return vacancy_take(vacancy, room, set, part, PARALLEL_MOST_NODES);
    if (memcmp(room, &vacancy->judged_room, sizeof *room) != 0) {
        vacancy->judged = vacancy_take(vacancy, room, set, part, PARALLEL_MOST_NODES);
        vacancy->judged_room = *room;
    }
    return vacancy->judged;
}

/* Sites */

struct capacity vacancies_capacity(GArray *vacancies, const struct set *set, guint part)
{
    g_autoptr(GHashTable) by_site = g_hash_table_new(NULL, NULL);
    struct capacity capacity = { 0 };

    for (guint i = 0; i < vacancies->len; i++) {
        struct vacancy *vacancy = vacancy_at(vacancies, i);
        int slots = vacancy_fill(vacancy, &vacancy->room, set, part).slots;
        gsize in_site = GPOINTER_TO_SIZE(g_hash_table_lookup(by_site, vacancy->site)) + slots;

        g_hash_table_insert(by_site, (char *)vacancy->site, GSIZE_TO_POINTER(in_site));
        capacity.in_pool += slots;
        if ((int64_t)in_site > capacity.in_site) {
            capacity.in_site = (int64_t)in_site;
            capacity.site = vacancy->site;
        }
    }
    return capacity;
}
