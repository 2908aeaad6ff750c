/* machine.c - makes distinct machines from the ad of a real one. */
#include "crowd.h"

enum { JOB_MIB = 2048, SPARE_MIB = 512, SITES = 20 };

static void set_printed(struct classad *ad, const char *name, const char *prefix, int number)
{
    g_autofree char *text = g_strdup_printf("%s%d", prefix, number);

    classad_set_string(ad, name, text);
}

/* Its memory holds 8 or 12 jobs, by turns, and leaves a core and some room for a small one. */
struct classad *machine_invent(const struct classad *model, int number, struct share *total)
{
    struct classad *ad = classad_copy(model);
    int64_t jobs = number % 2 ? 12 : 8;

    *total = (struct share){ .of = {
                                 [RESOURCE_CPUS] = jobs + 1,
                                 [RESOURCE_MEMORY] = jobs * JOB_MIB + SPARE_MIB,
                                 [RESOURCE_DISK] = g_random_int_range(100000000, 2000000000),
                             } };
    share_publish(total, ad);
    share_publish_totals(total, ad);
    set_printed(ad, "Name", "slot1@node", number);
    set_printed(ad, "Machine", "node", number);
    set_printed(ad, "PoolHost", "node", number);
    set_printed(ad, "GlueCEInfoHostName", "node", number);
    set_printed(ad, "GlueCEUniqueID", "xpool/node", number);
    set_printed(ad, "Site", "site", number % SITES);
    classad_set_int(ad, "KFlops", g_random_int_range(1000000, 4000000));
    classad_set_int(ad, "Mips", g_random_int_range(3000, 9000));
    classad_set_string(ad, "State", "Unclaimed");
    classad_set_text(ad, "Start", "LoadAvg < 0.3 && KeyboardIdle > 15 * 60", CLASSAD_NEW, NULL);
    machine_resample(ad);
    return ad;
}

void machine_resample(struct classad *ad)
{
    classad_set_real(ad, "LoadAvg", g_random_int_range(0, 30) / 100.0);
    classad_set_int(ad, "KeyboardIdle", g_random_int_range(1000, 1000000));
}
