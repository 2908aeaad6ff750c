#include "startd/load.h"

#include <glib.h>
#include <math.h>

enum {
    SPAN_MS = 60 * 1000,
    ROUNDING_US = 50 * 1000, /* both figures are in ticks, and are not read at the same moment */
};

/* The pool's figure dips when a process ends while they are being added up, and then jumps. */
void load_add(struct load *load, struct load_reading reading)
{
    double kept = exp((double)(load->last.at_ms - reading.at_ms) / SPAN_MS);
    int64_t host_us = MAX(reading.host_cpu_us - load->last.host_cpu_us, 0);
    int64_t pool_us = CLAMP(reading.pool_cpu_us - load->last.pool_cpu_us, 0, host_us + ROUNDING_US);

    if (load->last.at_ms) {
        load->recent_host_us = load->recent_host_us * kept + (double)host_us;
        load->recent_pool_us = load->recent_pool_us * kept + (double)pool_us;
        load->recent_pool_threads =
            load->recent_pool_threads * kept + reading.pool_threads * (1 - kept);
    }
    load->last = reading;
}

double load_of_pool(const struct load *load, double total)
{
    double part = load->recent_host_us > 0 ? load->recent_pool_us / load->recent_host_us : 0;

    return fmin(fmax(total * part, load->recent_pool_threads), total);
}
