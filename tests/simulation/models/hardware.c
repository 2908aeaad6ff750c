/* hardware.c - what a host finds out about itself. */
#include "config/host.h"
#include "simulation/os/process.h"
#include "simulation/os/stand_in.h"
#include "startd/detect.h"
#include "startd/speed.h"
#include "transfer/cache.h"

STAND_IN(host_cpus);
int64_t stand_in_host_cpus(const char *root UNUSED)
{
    return self->host->cpus;
}

STAND_IN(host_memory_mib);
int64_t stand_in_host_memory_mib(const char *root UNUSED)
{
    return self->host->memory_mib;
}

STAND_IN(detect_free_disk_kib);
int64_t stand_in_detect_free_disk_kib(const char *path UNUSED)
{
    return 100 << 20;
}

STAND_IN(detect_memory_is_short);
bool stand_in_detect_memory_is_short(void)
{
    return false;
}

STAND_IN(detect_keyboard);
void stand_in_detect_keyboard(struct classad *ad, char *const *patterns UNUSED,
                              const struct pids *pool UNUSED)
{
    classad_set_int(ad, "KeyboardIdle", world_now_us < self->host->owner_leaves_us ? 0 : 3600);
}

STAND_IN(detect_load);
void stand_in_detect_load(struct classad *ad UNUSED, struct load *load UNUSED,
                          const struct pids *pool UNUSED)
{
}

STAND_IN(pids_add_descendants);
void stand_in_pids_add_descendants(struct pids *pids UNUSED)
{
}

STAND_IN(speed_publish);
void stand_in_speed_publish(struct classad *ad UNUSED, const char *spool_dir UNUSED)
{
}

STAND_IN(cache_trim);
int64_t stand_in_cache_trim(const char *pool_dir UNUSED, int64_t limit UNUSED)
{
    return 0;
}

/* So it has no GPUs. */
STAND_IN(g_find_program_in_path);
char *stand_in_g_find_program_in_path(const char *program UNUSED)
{
    return NULL;
}
