/* usage_query.h - what a client may ask about how the pool is shared. The numbers are on the wire.
 */
#ifndef XP_MATCH_USAGE_QUERY_H
#define XP_MATCH_USAGE_QUERY_H

#include <stdint.h>

enum usage_topic { TOPIC_USERS, TOPIC_GROUPS, TOPIC_LIMITS, TOPIC_PERIODS, TOPIC_COUNT };

enum usage_period {
    USAGE_IN_ALL,
    USAGE_BY_HOUR,
    USAGE_BY_DAY,
    USAGE_BY_WEEK,
    USAGE_BY_MONTH,
    USAGE_BY_YEAR,
    USAGE_PERIOD_COUNT,
};

/* The fields of MSG_LIST_USERS. Only TOPIC_PERIODS has a use for the rest. */
struct usage_query {
    enum usage_topic topic;
    enum usage_period period;
    int64_t since; /* seconds since the epoch */
    int64_t until;
};

/* What MSG_SET_USER does. A factor travels in thousandths, and 0 is the default. */
enum user_change { USER_SET_FACTOR, USER_FORGIVE };
enum { LARGEST_FACTOR = 1000 * 1000 * 1000 };

#endif
