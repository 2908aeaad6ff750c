/* settings_transfer.c - sandboxes, their cache, and URLs. */
#include "config/settings_tables.h"

const struct setting transfer_settings[] = {
    { "INPUT_CACHE_SIZE", SETTING_INT, "10240", .max = INT32_MAX,
      .meaning = "The most MiB of inputs that this host keeps for later jobs; 0 keeps none." },
    { "URL_TIMEOUT", SETTING_INT, "60", .min = 1, .max = 24 * 60 * 60,
      .meaning = "Seconds without progress after which a try at a job's URL is given up." },
    { "URL_TRIES", SETTING_INT, "5", .min = 1, .max = 100,
      .meaning = "How often a job's URL is tried, while its fault is one that may pass." },
    { "URL_CA_FILE", SETTING_TEXT, "",
      .meaning = "The certificates that https URLs are checked against, if not the system's." },
    { 0 },
};
