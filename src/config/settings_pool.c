/* settings_pool.c - the hosts and users of a pool. */
#include "config/settings_tables.h"

const struct setting pool_settings[] = {
    { "UID_DOMAIN", SETTING_WORD, "$(FULL_HOSTNAME)",
      .meaning = "A name shared by the hosts on which a user's name means the same person. An "
                 "invitation fixes it for the host that joins." },
    { "ADMINISTRATORS", SETTING_TEXT, "",
      .meaning = "The users, and @groups, who administer a system pool besides root." },
    { "MAX_CONNECTIONS_PER_USER", SETTING_INT, "8192", .min = 8, .max = INT32_MAX,
      .meaning = "How many connections one user's commands may have to one daemon; in a system "
                 "pool, at most a quarter of its open files." },
    { "FIRST_SLOT_UID", SETTING_INT, "60600", .min = 1000, .max = INT32_MAX / 2,
      .meaning = "The first uid under which a system pool runs the jobs of other domains. No "
                 "account may have one from this range." },
    { "NUM_SLOT_UIDS", SETTING_INT, "500", .min = 1, .max = 65536,
      .meaning = "How many such uids there are, and so how many such jobs can run at once." },
    { "NETWORK_INTERFACE", SETTING_WORD, "*",
      .meaning = "The address on which this host listens for others; * is all that it has." },
    { "POOL_PORT", SETTING_INT, "0", .max = 65535,
      .meaning = "The TCP port on which it listens. With 0, a system pool takes 9628, and a "
                 "personal one picks a free port and remembers it." },
    { "MAX_DAEMON_LOG", SETTING_INT, "10240", .max = 1 << 20,
      .meaning = "KiB past which a daemon's NAME.log becomes NAME.log.old, and starts again; 0 is "
                 "never." },
    { 0 },
};
