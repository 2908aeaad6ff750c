#include "startd/glue.h"

#include "config/host.h"

#define NO_LIMIT "999999999" /* by the schema's convention */

/* A machine is a computing element of its own, in which no job ever waits. */
static const struct {
    const char *name;
    const char *value;
    bool follows_claims; /* so it stays an expression, for whoever carves up the slot */
} glue[] = {
    { "GlueCEUniqueID", .value = "strcat(Machine, \"/xpool-\", Site)" },
    { "GlueCEName", .value = "Site" },
    { "GlueCEInfoHostName", .value = "Machine" },
    { "GlueCEInfoLRMSType", .value = "\"xpool\"" },
    { "GlueCEImplementationName", .value = "\"xpool\"" },
    { "GlueCEInfoTotalCPUs", .value = "TotalCpus" },
    { "GlueCEStateStatus", .value = "\"Production\"" },
    { "GlueCEStateFreeCPUs", "Cpus", true },
    { "GlueCEStateFreeJobSlots", "Cpus", true },
    { "GlueCEStateRunningJobs", "TotalCpus - Cpus", true },
    { "GlueCEStateTotalJobs", "TotalCpus - Cpus", true },
    { "GlueCEStateWaitingJobs", .value = "0" },
    { "GlueCEStateEstimatedResponseTime", .value = "0" },
    { "GlueCEStateWorstResponseTime", .value = "0" },
    { "GlueCEPolicyMaxCPUTime", .value = NO_LIMIT },
    { "GlueCEPolicyMaxWallClockTime", .value = NO_LIMIT },
    { "GlueCEPolicyMaxRunningJobs", .value = "TotalCpus" },
    { "GlueCEPolicyMaxTotalJobs", .value = NO_LIMIT },
    { "GlueHostOperatingSystemName", .value = "OpSys" },
    { "GlueHostOperatingSystemRelease", .value = "strcat(OpSysName, \" \", OpSysMajorVer)" },
    { "GlueHostArchitecturePlatformType", .value = "toLower(Arch)" },
    { "GlueHostArchitectureSMPSize", .value = "TotalCpus" },
    { "GlueHostMainMemoryRAMSize", .value = "TotalMemory" },
    { "GlueHostMainMemoryVirtualSize", .value = "TotalMemory" },
    { "GlueHostBenchmarkSI00", .value = "Mips" },
    { "GlueHostBenchmarkSF00", .value = "KFlops / 1000" },
    { "GlueHostNetworkAdapterOutboundIP", .value = "true" },
    { "GlueHostNetworkAdapterInboundIP", .value = "false" },
};

static void set_unless_present(struct classad *ad, const char *name, struct classad_expr *expr)
{
    if (!classad_lookup(ad, name))
        classad_set(ad, name, expr);
    classad_expr_unref(expr);
}

static struct classad_expr *value_of(const char *text, const struct classad *ad)
{
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_NEW, NULL);
    struct classad_expr *value = classad_eval(expr, ad, NULL);

    classad_expr_unref(expr);
    return value;
}

static struct classad_expr *software_tags(const struct config *config)
{
    struct classad *setting = classad_new();
    struct classad_expr *tags;

    classad_set_string(setting, "Tags", config_string(config, "SOFTWARE_TAGS"));
    tags = value_of("split(Tags)", setting);
    classad_unref(setting);
    return tags;
}

/* The clock is read once, so that the ad does not change with it. */
static void publish_detected(struct classad *ad)
{
    static int64_t clock_mhz = -1;

    if (clock_mhz < 0)
        clock_mhz = host_clock_mhz("");
    if (!classad_lookup(ad, "GlueHostProcessorClockSpeed"))
        classad_set_int(ad, "GlueHostProcessorClockSpeed", clock_mhz);
    if (!classad_lookup(ad, "GlueHostOperatingSystemVersion"))
        classad_set_string(ad, "GlueHostOperatingSystemVersion", host_distribution()->code_name);
}

void glue_publish(struct classad *ad, const struct config *config)
{
    for (size_t i = 0; i < G_N_ELEMENTS(glue); i++)
        set_unless_present(ad, glue[i].name,
                           glue[i].follows_claims
                               ? classad_expr_parse(glue[i].value, CLASSAD_NEW, NULL)
                               : value_of(glue[i].value, ad));
    set_unless_present(ad, "GlueHostApplicationSoftwareRunTimeEnvironment", software_tags(config));
    publish_detected(ad);
}
