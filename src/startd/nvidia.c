#include "startd/nvidia.h"

#include <string.h>

#include "classad/classad.h"
#include "config/value_text.h"

#define ASK(more)                                                                                  \
    NVIDIA_PROGRAM " --format=csv,noheader,nounits "                                               \
                   "--query-gpu=index,uuid,name,memory.total,driver_version" more

enum field { INDEX, UUID, NAME, MEMORY, DRIVER, CAPABILITY };

/* Older drivers refuse the whole question if it has compute_cap. */
const char nvidia_query[] =
    "{ " ASK(",compute_cap") " || " ASK("") "; } && " NVIDIA_PROGRAM " -q | grep '^CUDA Version'";

static bool is_visible(char **fields, const char *visible)
{
    g_auto(GStrv) wanted = value_text_list(visible ? visible : fields[INDEX], ",");

    for (char **each = wanted; *each; each++) {
        if (strcmp(*each, fields[INDEX]) == 0 || g_str_has_prefix(fields[UUID], *each))
            return true;
    }
    return false;
}

/* What a card does not know of itself reads [N/A]. */
static struct classad *gpu_ad(char **fields)
{
    struct classad *gpu = classad_new();

    classad_set_string(gpu, "Id", fields[UUID]);
    classad_set_string(gpu, "Index", fields[INDEX]);
    classad_set_string(gpu, "DeviceName", fields[NAME]);
    classad_set_string(gpu, "NvidiaDriver", fields[DRIVER]);
    if (g_ascii_isdigit(*fields[MEMORY]))
        classad_set_int(gpu, "GlobalMemoryMb", g_ascii_strtoll(fields[MEMORY], NULL, 10));
    if (fields[CAPABILITY] && g_ascii_isdigit(*fields[CAPABILITY]))
        classad_set_real(gpu, "Capability", g_ascii_strtod(fields[CAPABILITY], NULL));
    return gpu;
}

/* CUDA writes 12.4 as 12040. */
static void set_version(GPtrArray *gpus, const char *text)
{
    char *end;
    int64_t major = g_ascii_strtoll(text, &end, 10);
    int64_t minor = *end == '.' ? g_ascii_strtoll(end + 1, NULL, 10) : -1;

    for (guint i = 0; major > 0 && major < 1000 && minor >= 0 && minor < 100 && i < gpus->len;
         i++) {
        classad_set_real(gpus->pdata[i], "DriverVersion", g_ascii_strtod(text, NULL));
        classad_set_int(gpus->pdata[i], "MaxSupportedVersion", major * 1000 + minor * 10);
    }
}

void nvidia_read_line(GPtrArray *gpus, const char *line, const char *visible)
{
    g_auto(GStrv) fields = value_text_list(line, ",");

    if (g_str_has_prefix(line, "CUDA Version") && strchr(line, ':'))
        set_version(gpus, strchr(line, ':') + 1);
    else if (g_strv_length(fields) > DRIVER && g_str_has_prefix(fields[UUID], "GPU-") &&
             is_visible(fields, visible))
        g_ptr_array_add(gpus, gpu_ad(fields));
}
