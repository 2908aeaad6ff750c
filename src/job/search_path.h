/* search_path.h - lets a job call xjob by its bare name, wherever xpool is installed. */
#ifndef XP_JOB_SEARCH_PATH_H
#define XP_JOB_SEARCH_PATH_H

#include "classad/classad.h"

/* For a daemon or a manager: the folder beside it that has xjob and no other program. NULL if a
 * PATH cannot name it. Free it with free(). */
char *search_path_folder(void);
/* As g_environ_setenv(): puts that folder, or for want_io_proxy its twin that also has
 * condor_chirp, at the end of the job's PATH, or among a shell's if it has none. Accepts NULL. */
char **search_path_extend(char **environment, const struct classad *job, const char *folder);

#endif
