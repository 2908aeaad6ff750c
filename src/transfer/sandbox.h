/* sandbox.h - what the daemons must know of a job's sandbox, told from its ad alone. No I/O. */
#ifndef XP_TRANSFER_SANDBOX_H
#define XP_TRANSFER_SANDBOX_H

#include "classad/classad.h"

/* The machine attribute HasFileTransferPluginMethods. */
#define SANDBOX_URL_SCHEMES "file,ftp,http,https"

/* The job's stdout and stderr in its sandbox, by HTCondor's names. */
#define SANDBOX_STDOUT "_condor_stdout"
#define SANDBOX_STDERR "_condor_stderr"

/* Whether the job runs among copies of its files, on a machine that shares them or does not. */
bool sandbox_is_wanted(const struct classad *job, bool shares_files);
/* Rewrites Iwd, Cmd, In, Out and Err of a flattened ad, whose $$() are filled, to what the job's
 * process uses in its sandbox. */
void sandbox_localize(struct classad *job, const char *scratch);
/* Hashes the owner and the path of each of the job's first inputs from the submit host, to tell
 * which machines may have them cached. Returns how many it stored. */
int sandbox_input_marks(const struct classad *job, uint32_t *marks, int most);

/* The value of Cmd, In, Out or Err if that file is transferred, else NULL. Free it. */
char *sandbox_moved_file(const struct classad *job, const char *attribute);
/* Whether Out and Err are both transferred, and are one file. */
bool sandbox_merges_streams(const struct classad *job);
/* Whether it asks for its output or its error to be shown while it runs. */
bool sandbox_streams(const struct classad *job);

#endif
