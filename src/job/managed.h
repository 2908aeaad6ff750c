/* managed.h - what the attributes of a managed MPI job mean.
 *
 * Such a job has MpiRanks, and runs on any number of slots from 1 to MaxHosts. */
#ifndef XP_JOB_MANAGED_H
#define XP_JOB_MANAGED_H

#include "classad/classad.h"

/* Files on the submit host, from Iwd */
#define MPI_GRAPH "MpiGraph"
#define MPI_TRACE "MpiTrace"
#define MPI_RECORD_GRAPH "MpiRecordGraph"
#define MPI_RESCUE "MpiRescue"

/* Words of the lists below */
#define MPI_MONITOR "MpiMonitor"
#define MPI_BALANCE "MpiBalance"
#define MPI_ORDER "MpiOrder"

#define MPI_LEVELS "MpiLevels"
#define MPI_MAX_RUNNING "MpiMaxRunning"
#define MPI_MAX_BLOCKED "MpiMaxBlocked"
#define MPI_RANK_TRIES "MpiRankTries"
#define MPI_RECOVERY "MpiRecovery"
#define MPI_BACKUPS "MpiBackups"
#define MPI_LOG_LIMIT "MpiLogLimit" /* MiB */

enum { MANAGED_MOST_RANKS = 1000 * 1000 };

enum monitor_level { MONITOR_OFF, MONITOR_RANKS, MONITOR_ALL };
enum balance_policy { BALANCE_STATIC, BALANCE_STEAL, BALANCE_ON_DEMAND, BALANCE_PREDICTIVE };
enum local_order { ORDER_STRICT, ORDER_READY };
/* In the order of those, and ended by NULL. */
extern const char *const monitor_words[];
extern const char *const balance_words[];
extern const char *const order_words[];

struct managed_terms {
    bool is_recorded; /* in a trace or a graph; without either, `monitor` is off */
    enum monitor_level monitor;
    enum balance_policy balance;
    enum local_order order;
    int levels;      /* 2 or 3 */
    int max_running; /* on a host; 0 for one on each processor of its slots */
    int max_blocked; /* on a host; 0 for as many as its slots' memory suggests */
    int rank_tries;
    bool recovers;
    int64_t log_limit; /* bytes */
    bool has_backups;  /* if it has a graph, they are to be planned */
};

bool job_is_managed(const struct classad *job);
/* What is missing has its default, and what is out of range is brought within it. */
struct managed_terms managed_terms_of(const struct classad *job);

#endif
