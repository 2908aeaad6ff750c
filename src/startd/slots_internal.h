/* slots_internal.h - what claims.c and runs.c, the two halves of slots.h, share. */
#ifndef XP_STARTD_SLOTS_INTERNAL_H
#define XP_STARTD_SLOTS_INTERNAL_H

#include "startd/slots.h"
#include "wire/messages.h"

struct slots {
    const struct slots_actions *actions;
    void *context;
    struct machine_offer machine;
    struct share claimed;
    bool stopping;

    GHashTable *claims;       /* by id */
    GHashTable *slot_numbers; /* those in use */
    GHashTable *holders;      /* by name */
    GHashTable *launched;     /* runs by token */
    int64_t last_token;

    int64_t grants_answered;
    bool report_is_due;
    bool ad_is_due;
};

/* A schedd that has claims or runs here. */
struct holder {
    struct slots *slots;
    char *name;
    bool connected;
    GHashTable *runs;   /* by run_id */
    int64_t renewed_ms; /* when the last renewal that it answered was asked for */
    bool renewing;
};

struct claim {
    struct holder *holder;
    struct claim_report report;
    int64_t class_id;
    char *slot_name;
    struct classad *view;    /* the machine as it was before this share was carved from it */
    struct classad *slot_ad; /* the share itself, as its jobs see it */
    char *slot_ad_text;
    struct classad *cluster;
    struct run *current;
    GQueue waiting; /* the runs that were sent ahead */
    bool closed;    /* it takes no more, and goes when the current one ends */
};

struct run {
    struct run_id id;
    struct holder *holder;
    struct claim *claim; /* NULL once it has ended */
    char *slot_name;
    int64_t lease_ms;
    struct classad *job; /* while it waits */
    int64_t arrived_ms;
    int64_t retires_ms;      /* when it is to be evicted */
    int64_t due_ms;          /* it holds its claim until then, unlaunched */
    int64_t token;           /* 0 unless the launcher has it */
    int64_t started_wall_ms; /* 0 until it has */
    struct outcome outcome;
};

/* claims.c */
struct holder *holder_of(struct slots *slots, const char *name);
struct frame_buffer *holder_begin(const struct holder *holder, int type, bool urgent);
void holder_ask_renewal(struct holder *holder, int64_t now_ms);
struct claim *claim_add(struct holder *holder, const struct claim_report *report);
/* For a job of the local or scheduler universe. It takes nothing from the machine. */
struct claim *claim_add_local(struct holder *holder, int64_t id);
struct claim *claim_find(const struct holder *holder, int64_t id);
/* May free the claim. */
void claim_close(struct claim *claim);
/* Keeps the lease of a claim that has a current run, and bounds the wait of those behind it. */
void claim_watch(struct claim *claim, int64_t now_ms);

/* runs.c */
void run_free(void *data);
/* Starts the next run if the claim is vacant, and watches it. May free the claim. */
void claim_advance(struct claim *claim, int64_t now_ms);
void claim_return_waiting(struct claim *claim);
void holder_list_runs(const struct holder *holder);

#endif
