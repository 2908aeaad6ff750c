/* matcher.c - times the matcher and the negotiator for matching.py, on files with an ad a line.
 *
 *     matcher WORK MACHINE-FILE COUNT CLASS-FILE COUNT [USERS JOBS-A-CLASS]
 *
 * Each work prints its seconds of CPU, which leave out the parsing of ads, a count, and a checksum.
 */
#include "matcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "config/config_text.h"
#include "matchmaker/negotiator.h"

/* Machines that are parsed and then reported, as in one turn of the matchmaker. */
enum { MACHINES_A_TURN = 10 };

struct trial {
    FILE *machine_file;
    guint machine_count;
    GPtrArray *machines; /* those that have been read */
    GPtrArray *classes;
    guint users;
    int64_t jobs; /* of each class */

    struct negotiator *negotiator;
    GArray *placements; /* the first has claim 1 */
    clock_t spent;
};

void matcher_fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fprintf(stderr, "%s\n", g_strdup_vprintf(format, arguments));
    va_end(arguments);
    exit(EXIT_FAILURE);
}

/* Until there are so many. */
static void read_ads(FILE *file, GPtrArray *ads, guint count)
{
    g_autofree char *line = NULL;
    size_t capacity = 0;
    struct xp_error err;

    while (ads->len < count) {
        if (!file || getline(&line, &capacity, file) < 0)
            matcher_fail("cannot read %u ads", count);
        g_ptr_array_add(ads, classad_parse(line, CLASSAD_NEW, &err));
        if (!ads->pdata[ads->len - 1])
            matcher_fail("ad %u: %s", ads->len, err.text);
    }
}

static void print_result(clock_t spent, guint count, double checksum)
{
    printf("%f %u %.17g\n", (double)spent / CLOCKS_PER_SEC, count, checksum);
}

/* Pairs. Each is matched, and if it matches it is ranked by both sides. */

static struct classad_compiled *compiled_forms(const GPtrArray *ads)
{
    struct classad_compiled *forms = g_new0(struct classad_compiled, ads->len);

    for (guint i = 0; i < ads->len; i++)
        forms[i].ad = ads->pdata[i];
    return forms;
}

static void time_pairs(struct trial *trial, bool is_plain)
{
    struct classad_compiled *jobs = compiled_forms(trial->classes);
    struct classad_compiled *machines;
    guint matches = 0;
    double ranks = 0;
    clock_t began;

    read_ads(trial->machine_file, trial->machines, trial->machine_count);
    machines = compiled_forms(trial->machines);
    began = clock();
    for (struct classad_compiled *a = jobs; a < jobs + trial->classes->len; a++) {
        for (struct classad_compiled *b = machines; b < machines + trial->machine_count; b++) {
            if (is_plain ? !classad_match(a->ad, b->ad) : !classad_compiled_match(a, b))
                continue;
            matches++;
            ranks += is_plain ? classad_rank(a->ad, b->ad) + classad_rank(b->ad, a->ad)
                              : classad_compiled_rank(a, b) + classad_compiled_rank(b, a);
        }
    }
    print_result(clock() - began, matches, ranks);
    g_free(machines);
    g_free(jobs);
}

static void compiled_pairs(struct trial *trial)
{
    time_pairs(trial, false);
}

static void plain_pairs(struct trial *trial)
{
    time_pairs(trial, true);
}

/* The negotiator */

static void on_grant(const char *host, const struct grant *grant, void *trial)
{
    struct placement placement = { grant->class_id, strtoul(host, NULL, 10), grant->share };

    g_array_append_val(((struct trial *)trial)->placements, placement);
}

/* Claims here end by themselves, or never. */
static void on_retire(const char *host XP_UNUSED, int64_t claim XP_UNUSED,
                      int64_t run_time_s XP_UNUSED, void *trial XP_UNUSED)
{
}

/* All machines come before any demand. */
static void on_reads_grew(void *trial XP_UNUSED)
{
}

/* It has no claims, and has answered so many grants. */
static void report_machine(struct trial *trial, guint index, int64_t answered)
{
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));
    struct classad *ad = trial->machines->pdata[index];
    struct machine_report report = { answered, .claims = claims, .ad = answered ? NULL : ad };
    char host[16];

    report.total.of[RESOURCE_CPUS] = classad_int_or(ad, "Cpus", 0);
    report.total.of[RESOURCE_MEMORY] = classad_int_or(ad, "Memory", 0);
    report.total.of[RESOURCE_DISK] = classad_int_or(ad, "Disk", 0);
    snprintf(host, sizeof host, "%u", index);
    negotiator_set_machine(trial->negotiator, host, &report);
}

static void tell_demand(struct trial *trial, guint class)
{
    g_autofree char *owner = g_strdup_printf("user%u", class % trial->users);
    struct demand demand = { class, trial->jobs, .first = job_id_make((int)class + 1, 0),
                             .owner = owner, .ad = trial->classes->pdata[class] };

    negotiator_set_demand(trial->negotiator, "head", "lab", &demand);
}

/* With the default settings, and all machines. */
static void open_pool(struct trial *trial)
{
    static const struct negotiator_actions actions = { xp_boot_ms, on_grant, on_retire,
                                                       .reads_grew = on_reads_grew };
    g_autoptr(GString) no_settings = g_string_new(NULL);
    struct config *config = config_load_text("/bench/xpool.conf", no_settings, NULL);

    trial->negotiator = negotiator_new(&actions, trial, 1);
    negotiator_set_rules(trial->negotiator, sharing_rules_new(config, "lab", false));
    config_free(config);
    for (guint next = 0; next < trial->machine_count;) {
        read_ads(trial->machine_file, trial->machines,
                 MIN(next + MACHINES_A_TURN, trial->machine_count));
        trial->spent -= clock();
        while (next < trial->machines->len)
            report_machine(trial, next++, 0);
        negotiator_run(trial->negotiator);
        trial->spent += clock();
    }
}

static void print_placements(const struct trial *trial)
{
    guint checksum = 0;

    for (guint i = 0; i < trial->placements->len; i++) {
        const struct placement *each = &g_array_index(trial->placements, struct placement, i);

        checksum = (checksum * 31 + each->class) * 31 + each->machine;
    }
    print_result(trial->spent, trial->placements->len, checksum);
}

static void intake(struct trial *trial)
{
    open_pool(trial);
    print_result(trial->spent, trial->machines->len, 0);
}

static void run_to_the_end(struct trial *trial)
{
    do
        negotiator_run(trial->negotiator);
    while (negotiator_is_behind(trial->negotiator));
}

static void tell_all_and_run(struct trial *trial)
{
    for (guint i = 0; i < trial->classes->len; i++)
        tell_demand(trial, i);
    run_to_the_end(trial);
}

static void place(struct trial *trial)
{
    open_pool(trial);
    trial->spent = -clock();
    tell_all_and_run(trial);
    trial->spent += clock();
    print_placements(trial);
}

/* Each class is served before the next comes. */
static void place_singly(struct trial *trial)
{
    open_pool(trial);
    trial->spent = -clock();
    for (guint i = 0; i < trial->classes->len; i++) {
        tell_demand(trial, i);
        run_to_the_end(trial);
    }
    trial->spent += clock();
    print_placements(trial);
}

/* The schedd sees the grants from that one on, and has as many jobs as before. */
static void see_grants(struct trial *trial, guint first, int64_t *grants_by_machine)
{
    for (guint i = first; i < trial->placements->len; i++) {
        negotiator_claim_offered(trial->negotiator, "head", i + 1);
        grants_by_machine[g_array_index(trial->placements, struct placement, i).machine]++;
    }
}

/* All classes wait at a full pool, while each machine in turn is emptied and filled again. */
static void refill(struct trial *trial)
{
    int64_t *grants = g_new0(int64_t, trial->machine_count);
    guint filled;

    open_pool(trial);
    tell_all_and_run(trial);
    see_grants(trial, 0, grants);
    filled = trial->placements->len;
    trial->spent = -clock();
    for (guint i = 0; i < trial->machine_count; i++) {
        guint before = trial->placements->len;

        report_machine(trial, i, grants[i]);
        run_to_the_end(trial);
        see_grants(trial, before, grants);
    }
    print_result(trial->spent + clock(), trial->placements->len - filled, 0);
    g_free(grants);
}

static void place_and_check(struct trial *trial)
{
    place(trial);
    placements_check(trial->machines, trial->classes, trial->placements);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(struct trial *trial);
    } works[] = {
        { "pairs", compiled_pairs },  { "plain-pairs", plain_pairs },   { "intake", intake },
        { "place", place },           { "place-singly", place_singly }, { "refill", refill },
        { "check", place_and_check },
    };
    static struct trial trial;

    if (argc != 6 && argc != 8)
        matcher_fail("usage: matcher WORK MACHINE-FILE COUNT CLASS-FILE COUNT [USERS JOBS]");
    trial = (struct trial){
        .machine_file = fopen(argv[2], "re"),
        .machine_count = strtoul(argv[3], NULL, 10),
        .machines = g_ptr_array_new(),
        .classes = g_ptr_array_new(),
        .users = argc == 8 ? MAX(strtoul(argv[6], NULL, 10), 1) : 1,
        .jobs = argc == 8 ? strtol(argv[7], NULL, 10) : 1,
        .placements = g_array_new(FALSE, FALSE, sizeof(struct placement)),
    };
    read_ads(fopen(argv[4], "re"), trial.classes, strtoul(argv[5], NULL, 10));
    for (size_t i = 0; i < G_N_ELEMENTS(works); i++) {
        if (strcmp(works[i].name, argv[1]) == 0) {
            works[i].run(&trial);
            return EXIT_SUCCESS;
        }
    }
    matcher_fail("there is no work '%s'", argv[1]);
}
