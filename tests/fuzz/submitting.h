/* submitting.h - what the harnesses of submit files, JDL and workflows share. */
#ifndef XP_FUZZ_SUBMITTING_H
#define XP_FUZZ_SUBMITTING_H

#include "submit/submit.h"

/* Those of a user in FUZZ_FOLDER, on a host with the default settings and a few programs. */
struct submit_options submitting_options(void);
/* Makes the first jobs, each of which must be fit to store and to launch. */
void submitting_try(const char *path, const struct submit_options *options);
/* The same as a flow's activity. The bits of `choice` say as which kind. */
void submitting_try_activity(const char *path, struct submit_options options, size_t choice);

#endif
