#include "plan/samples.h"

#include "base/order.h"

GArray *samples_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(double));
}

void samples_add(GArray *samples, double value)
{
    g_array_append_val(samples, value);
}

static int compare(const void *one, const void *other)
{
    double a = *(const double *)one;
    double b = *(const double *)other;

    return XP_ORDER(a, b);
}

void samples_sort(GArray *samples)
{
    g_array_sort(samples, compare);
}

double samples_middle(const GArray *samples, guint first, guint end)
{
    const double *at = &g_array_index(samples, double, first);

    return (at[(end - first - 1) / 2] + at[(end - first) / 2]) / 2;
}

double samples_median(GArray *samples, double if_none)
{
    samples_sort(samples);
    return samples->len > 0 ? samples_middle(samples, 0, samples->len) : if_none;
}
