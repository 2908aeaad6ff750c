/* startd.h - what the parts of the startd that do I/O share. slots.h makes its decisions. */
#ifndef XP_STARTD_STARTD_H
#define XP_STARTD_STARTD_H

#include "startd/gauge.h"
#include "startd/slots.h"
#include "wire/link.h"
#include "wire/server.h"

struct startd {
    struct daemon daemon;
    struct users *users;
    struct slots *slots;
    struct server *server;
    struct link launcher;
    struct link matchmaker;
    struct schedds *schedds;
    struct agents *agents;
    struct sampler *sampler;
    struct value_log *value_log;
    GQueue unidentified; /* the callers about whom the launcher has been asked */
    struct gauge gauge;
    struct task *tick;
    struct task *give_up;
    struct task *ready_anyway;

    bool listed; /* the launcher has told of all its runs */
    bool stopping;
    bool vacating;
    bool is_deserted; /* no end can be recorded, so it stays only until the jobs are dead */
    bool owes_ready;
    int ads_unanswered;
};

#endif
