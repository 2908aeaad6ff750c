#include "transfer/tally.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "transfer/protocol.h"

int tally_name(struct tally *tally, const char *path, struct mishap *mishap)
{
    tally->name_bytes += (int64_t)strlen(path);
    if (++tally->files <= TALK_MOST_FILES && tally->name_bytes <= TALK_MOST_NAME_BYTES)
        return 0;
    return mishap_set(mishap, MISHAP_FAILED, EMFILE,
                      "the %ss are over the limit of %d files or %d MiB of paths; pack them into "
                      "an archive",
                      tally->direction, TALK_MOST_FILES, TALK_MOST_NAME_BYTES >> 20);
}

int tally_bytes(struct tally *tally, int64_t bytes, struct mishap *mishap)
{
    tally->bytes += bytes;
    if (tally->most_mib < 0 || (tally->bytes - 1) >> 20 < tally->most_mib)
        return 0;
    return mishap_set(mishap, MISHAP_FAILED, EFBIG,
                      "the %ss are larger than max_transfer_%s_mb = %" PRId64, tally->direction,
                      tally->direction, tally->most_mib);
}
