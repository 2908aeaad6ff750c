/* simulation.h - a negotiator and its ledger, with made-up machines, a made-up schedd and a made-up
 * clock. As in a real pool, a claim passes from job to job unless it is recalled.
 *
 * A job with MinHosts needs a set. Every grant of one is checked to be whole, and within its sites.
 * A managed job never ends. Its batch counts slots as running, and members given back as evicted.
 */
#ifndef XP_TESTS_SIMULATION_H
#define XP_TESTS_SIMULATION_H

#include "matchmaker/ledger.h"

enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE };
enum { ENDLESS = 1000000 };       /* a count of jobs */
enum { LEAVING_MS = 2 * SECOND }; /* for a member that is asked back */

struct batch {
    int64_t class_id;
    const char *owner;
    struct classad *ad;
    const char *schedd; /* "head" unless it is changed at once */
    int slots;          /* of its sets; 0 if it needs none */
    int64_t mean_ms;    /* a job takes from half of it to one and a half times */
    int64_t idle;
    int64_t told;
    struct batch *grown; /* if this one stands for the growth of one of that one's jobs */

    int64_t running;
    int64_t most_running;
    int64_t started;
    int64_t evicted;
    int64_t cpu_ms;
    int64_t first_start_ms;
    int64_t last_start_ms;
    int64_t ends_before_start; /* how many jobs of any batch had ended by then */
};

struct simulation {
    struct negotiator *negotiator;
    struct db *db;
    char *settings;
    GRand *random;
    GPtrArray *hosts;
    GPtrArray *batches;
    GHashTable *gangs;   /* by set */
    GHashTable *growths; /* the same for the batches that grow elastic ones */
    int refusals;        /* in a hundred grants */
    bool keeps_members;  /* a managed job gives none back, as if it had no recovery */
    bool is_busy;
    int64_t wake_ms;
    int64_t grants;
    int64_t ends;
};

struct sharing_rules *simulated_rules(const char *settings, bool is_personal);

/* A system pool of the domain "lab". */
struct simulation *simulation_new(guint32 seed, const char *settings);
void simulation_free(struct simulation *sim);
int64_t simulation_now_ms(void);
void simulation_run(struct simulation *sim, int64_t duration_ms);
void simulation_reconfigure(struct simulation *sim, const char *settings);
/* A new negotiator, from which all machines are cut off at first. */
void simulation_restart(struct simulation *sim);

/* Attributes are in new syntax, without brackets. Each machine has 1000 MiB for each CPU. */
void simulation_add_machines(struct simulation *sim, int count, int cpus, const char *attributes);
/* From the matchmaker; its jobs run on. */
void simulation_cut_off(struct simulation *sim, guint index, bool is_cut_off);
struct batch *simulation_submit(struct simulation *sim, const char *owner, int64_t count,
                                int64_t mean_ms, const char *attributes);

#endif
