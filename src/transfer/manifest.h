/* manifest.h - which of its listed outputs a job made, told by hosts that share them. No I/O.
 *
 * A manifest is text. The empty text stands for a host that cannot tell, as one that runs the job
 * without a sandbox, and so may have made anything. */
#ifndef XP_TRANSFER_MANIFEST_H
#define XP_TRANSFER_MANIFEST_H

#include <glib.h>
#include <stdbool.h>

/* One that lists nothing. */
#define MANIFEST_BLANK ","
/* The reason for a hold. */
#define MANIFEST_LACK_FORMAT                                                                       \
    "the job succeeded but did not make %.800s, which transfer_output_files lists"

/* `listed` is an item of a list, so it has no comma. */
void manifest_add(GString *manifest, const char *listed, bool is_made);
/* That of both hosts together. Free it. */
char *manifest_merge(const char *one, const char *other);
/* The first output that was not made, or NULL. Free it. */
char *manifest_first_lack(const char *manifest);

#endif
