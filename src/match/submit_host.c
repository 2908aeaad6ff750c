#include "match/submit_host.h"

#include "config/host.h"
#include "match/share.h"

struct classad *submit_host_ad(const char *host_name)
{
    struct classad *ad = classad_new();
    struct share plenty;

    for (int i = 0; i < RESOURCE_COUNT; i++)
        plenty.of[i] = SHARE_LARGEST_AMOUNT;
    share_publish(&plenty, ad);
    classad_set_string(ad, "Name", host_name);
    classad_set_string(ad, "Machine", host_name);
    classad_set_string(ad, "Arch", host_arch());
    classad_set_string(ad, "OpSys", HOST_OPSYS);
    classad_set_bool(ad, "HasJobDeferral", true);
    classad_set_int(ad, "TotalLocalJobsRunning", 0);
    classad_set_int(ad, "TotalSchedulerJobsRunning", 0);
    return ad;
}
