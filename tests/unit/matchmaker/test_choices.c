/* Each grant, against the choice of one who evaluates every machine, while machines and classes
 * come, change and go. */
#include <stdio.h>
#include <string.h>

#include "matchmaker/negotiator_internal.h"
#include "simulation.h"
#include "unit/seeds.h"
#include "unit/unit.h"

enum { SEEDS = 30, ROUNDS = 8, CLASSES = 16, MARKS = 3 };

/* In these, # stands for a digit. */

static const char *const machine_terms[] = {
    "Requirements = true",
    "Requirements = true",
    "Requirements = Speed > #",
    "Requirements = Cpus != 2",
    "Requirements = TARGET.Kind != #",
    "Requirements = true; StaticSlots = 2; StaticSlotCpus = 2; StaticSlotMemory = 300",
    "Requirements = true; Speed = \"fast\"",
    "Requirements = time() > #", /* half of the pools lack it, and so share more tastes */
};

/* A pool has only one of these. */
static const char *const machine_ranks[] = {
    "Rank = 0; Fit = #",
    "Rank = #; Fit = Cpus * #",
    "Rank = TARGET.Team == #; Fit = #",
    "Rank = -Memory; Fit = TARGET.Kind * #",
    "Rank = TARGET.Favour; Fit = TARGET.Team == #",
    "Rank = time() > #; Fit = #",
};

static const char *const job_requirements[] = {
    "true",
    "true",
    "Speed >= #",
    "Speed == # && Size < #",
    "Cpus <= 2",
    "Size != # || Memory > 900",
    "Speed == # && Size == # && Zone == #",
    "time() > 0 && Zone != #",
    "Missing",
};

static const char *const job_requests[] = {
    "RequestCpus = 1",          "RequestCpus = 2",
    "RequestMemory = # * 100",  "RequestMemory = Memory / 2 + #",
    "RequestCpus = Size / 4.0", "RequestDisk = Size > 2 ? 0 : undefined",
};

static const char *const job_ranks[] = {
    "0",
    "0",
    "Speed",
    "Speed",
    "Memory",
    "-Memory",
    "Cpus * 3 + Size",
    "Fit",
    "Zone == Home",
    "Speed + (time() > 0)",
};

struct host {
    char name[16];
    struct classad *told; /* NULL while it is away */
    struct classad *now;
    struct share total;
    struct share free;
    GArray *claims;
    int64_t grants;
    bool has_mark[MARKS];
    bool is_untold;
};

struct world {
    GRand *random;
    struct negotiator *negotiator;
    const char *machine_rank;
    int term_count;
    struct host *hosts;
    int host_count;
    struct demand demands[CLASSES];
    int64_t classes_made;
    GArray *offers; /* the claims that the schedd is yet to see */
    bool is_wrong;
};

static struct classad *ad_from(GRand *random, char *form)
{
    struct classad *ad;

    for (char *at = form; (at = strchr(at, '#'));)
        *at = (char)('0' + unit_below(random, 10));
    ad = classad_parse(form, CLASSAD_NEW, NULL);
    UNIT_REQUIRE(ad);
    g_free(form);
    return ad;
}

/* The plain choice */

struct choice {
    struct host *host;
    struct share request;
    double merits[4];
};

static bool is_better(const struct choice *a, const struct choice *b)
{
    for (size_t i = 0; b->host && i < G_N_ELEMENTS(a->merits); i++) {
        if (a->merits[i] != b->merits[i])
            return a->merits[i] > b->merits[i];
    }
    return !b->host || strcmp(a->host->name, b->host->name) < 0;
}

static struct choice plain_choice(const struct world *world, const struct demand *demand)
{
    struct choice best = { 0 };

    for (struct host *host = world->hosts; host < world->hosts + world->host_count; host++) {
        struct choice choice = { .host = host };

        if (!host->told || !share_match(demand->ad, host->now, &host->free, &choice.request))
            continue;
        choice.merits[0] = classad_rank(demand->ad, host->now);
        choice.merits[1] = classad_rank(host->now, demand->ad);
        choice.merits[2] = demand->inputs.count > 0 && host->has_mark[demand->inputs.marks[0]];
        choice.merits[3] = (double)-host->free.of[RESOURCE_CPUS];
        if (is_better(&choice, &best))
            best = choice;
    }
    return best;
}

static void on_grant(const char *name, const struct grant *grant, void *context)
{
    struct world *world = context;
    struct demand *demand = &world->demands[grant->class_id % CLASSES];
    struct choice best = plain_choice(world, demand);
    struct host *host = &world->hosts[g_ascii_strtoll(name, NULL, 10)];
    struct claim_report claim = claim_report_copy(&(struct claim_report){
        .id = grant->claim, .owner = grant->owner, .share = grant->share, .terms = grant->terms });

    if (!best.host || strcmp(best.host->name, name) != 0 ||
        memcmp(&best.request, &grant->share, sizeof best.request) != 0) {
        printf("%s was granted, and not %s\n", name, best.host ? best.host->name : "none");
        world->is_wrong = true;
    }
    world->is_wrong |= --demand->count < 0;
    g_array_append_val(world->offers, grant->claim);
    g_array_append_val(host->claims, claim);
    share_subtract(&host->free, &grant->share);
    share_publish(&host->free, host->now);
    host->has_mark[demand->inputs.marks[0]] |= demand->inputs.count > 0;
    host->grants++;
    host->is_untold = true;
}

/* All demands are told again before each run. */
static void on_reads_grew(void *world XP_UNUSED)
{
}

/* Machines */

static void report(struct world *world, struct host *host, struct classad *ad)
{
    struct machine_report report = { host->grants, host->total, host->claims, ad };

    host->free = host->total;
    for (guint i = 0; i < host->claims->len; i++)
        share_subtract(&host->free, &g_array_index(host->claims, struct claim_report, i).share);
    share_publish(&host->free, host->now);
    host->is_untold = false;
    UNIT_REQUIRE(negotiator_set_machine(world->negotiator, host->name, &report) == 0);
}

static void renew_host(struct world *world, struct host *host)
{
    GRand *random = world->random;
    int64_t cpus = 1 + unit_below(random, 6);
    const char *terms = machine_terms[unit_below(random, world->term_count)];

    if (!host->told)
        host->total = (struct share){ { cpus, 300 * cpus, 1000 } };
    classad_unref(host->told);
    host->told = ad_from(random, g_strdup_printf("[ Speed = #; Size = #; Zone = #; %s; %s ]", terms,
                                                 world->machine_rank));
    classad_chain(host->now, host->told);
    report(world, host, host->told);
}

static void change_host(struct world *world, struct host *host)
{
    int die = unit_below(world->random, 4);

    if (!host->told || die == 0) {
        renew_host(world, host);
    } else if (die == 1) {
        negotiator_drop_machine(world->negotiator, host->name);
        g_clear_pointer(&host->told, classad_unref);
        g_array_set_size(host->claims, 0);
        memset(host->has_mark, 0, sizeof host->has_mark);
        host->grants = 0;
    } else {
        g_array_set_size(host->claims, host->claims->len / 2);
        report(world, host, NULL);
    }
}

/* Classes */

static void tell_demand(struct world *world, const struct demand *demand)
{
    UNIT_REQUIRE(negotiator_set_demand(world->negotiator, "head", "lab", demand) == 0);
}

static void renew_class(struct world *world, int index)
{
    static const char *const owners[] = { "ann", "bob", "cy", "di", "ed", "flo" };
    GRand *random = world->random;
    struct demand *demand = &world->demands[index];
    int64_t id = world->classes_made++ * CLASSES + index;

    demand->count = 0;
    if (demand->ad)
        tell_demand(world, demand);
    classad_unref(demand->ad);
    *demand = (struct demand){ id, 1 + unit_below(random, 30), .first = id };
    demand->owner = UNIT_ANY_OF(random, owners);
    demand->inputs.count = unit_below(random, 4) == 0;
    demand->inputs.marks[0] = unit_below(random, MARKS);
    demand->ad = ad_from(
        random, g_strdup_printf("[ Kind = #; Team = #; Home = #; Favour = TARGET.Fit;"
                                "  Requirements = %s; %s; Rank = %s ]",
                                UNIT_ANY_OF(random, job_requirements),
                                UNIT_ANY_OF(random, job_requests), UNIT_ANY_OF(random, job_ranks)));
    tell_demand(world, demand);
}

/* The world */

static int64_t now_ms;

static int64_t read_clock(void)
{
    return now_ms;
}

static void settle(struct world *world)
{
    do {
        int64_t due_ms;

        for (guint i = 0; i < world->offers->len; i++)
            negotiator_claim_offered(world->negotiator, "head",
                                     g_array_index(world->offers, int64_t, i));
        g_array_set_size(world->offers, 0);
        for (int i = 0; i < world->host_count; i++) {
            if (world->hosts[i].is_untold)
                report(world, &world->hosts[i], NULL);
        }
        for (int i = 0; i < CLASSES; i++)
            tell_demand(world, &world->demands[i]);
        due_ms = negotiator_run(world->negotiator);
        if (world->offers->len == 0 && negotiator_is_behind(world->negotiator))
            now_ms = due_ms; /* a large pool's work is done in slices, with rests between */
    } while ((world->offers->len > 0 || negotiator_is_behind(world->negotiator)) &&
             !world->is_wrong);
    for (int i = 0; i < CLASSES; i++) {
        if (world->demands[i].count > 0 && plain_choice(world, &world->demands[i]).host) {
            printf("class %d waits, though a machine would take it\n", i);
            world->is_wrong = true;
        }
    }
}

static void play(struct world *world)
{
    static const int one_in[] = { 1, 2, 10, 50 };

    for (int round = 0; round < ROUNDS && !world->is_wrong; round++) {
        int hosts = round == 0 ? 1 : UNIT_ANY_OF(world->random, one_in);
        int classes = round == 0 ? 1 : 1 + unit_below(world->random, 6);

        for (int i = 0; i < world->host_count; i++) {
            if (unit_below(world->random, hosts) == 0)
                change_host(world, &world->hosts[i]);
        }
        for (int i = 0; i < CLASSES; i++) {
            if (unit_below(world->random, classes) == 0)
                renew_class(world, i);
            else
                world->demands[i].count += unit_below(world->random, 4);
        }
        settle(world);
    }
}

static void world_clear(struct world *world)
{
    negotiator_free(world->negotiator);
    for (int i = 0; i < world->host_count; i++) {
        classad_unref(world->hosts[i].told);
        classad_unref(world->hosts[i].now);
        g_array_unref(world->hosts[i].claims);
    }
    for (int i = 0; i < CLASSES; i++)
        classad_unref(world->demands[i].ad);
    g_array_unref(world->offers);
    g_free(world->hosts);
}

static bool all_choices_are_plain(GRand *random)
{
    static const int sizes[] = { 5, 20, 60, 60, 100, 100, 200, 200, 300, 3 * FIRST_DEPTH / 2 };
    static const struct negotiator_actions actions = { read_clock, on_grant,
                                                       .reads_grew = on_reads_grew };
    struct world world = { random, .offers = g_array_new(FALSE, FALSE, sizeof(int64_t)) };

    now_ms = HOUR;
    world.machine_rank = UNIT_ANY_OF(random, machine_ranks);
    world.term_count = (int)G_N_ELEMENTS(machine_terms) - unit_below(random, 2);
    world.host_count = UNIT_ANY_OF(random, sizes);
    world.hosts = g_new0(struct host, world.host_count);
    for (int i = 0; i < world.host_count; i++) {
        snprintf(world.hosts[i].name, sizeof world.hosts[i].name, "%d", i);
        world.hosts[i].now = classad_new();
        world.hosts[i].claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));
        g_array_set_clear_func(world.hosts[i].claims, claim_report_clear);
    }
    world.negotiator = negotiator_new(&actions, &world, 1);
    negotiator_set_rules(world.negotiator, simulated_rules("", true));
    world.negotiator->reviews_paid_ms = NEVER; /* a review could reserve the best machine */
    play(&world);
    world_clear(&world);
    return !world.is_wrong;
}

static void test_each_grant_is_the_plain_choice(void)
{
    unit_try_seeds(SEEDS, all_choices_are_plain);
}

UNIT_SUITE(choices)
{
    CU_ADD_TEST(suite, test_each_grant_is_the_plain_choice);
}
