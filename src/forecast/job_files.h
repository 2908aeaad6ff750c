/* job_files.h - the files on the submit host that a job takes, and those that it returns. Paths are
 * absolute and normalised. */
#ifndef XP_FORECAST_JOB_FILES_H
#define XP_FORECAST_JOB_FILES_H

#include "classad/classad.h"

struct input_file {
    char *path;
    bool exists;
    double bytes;     /* of a folder, all that it holds */
    double changed_s; /* since the epoch */
};

enum output_form {
    OUTPUT_NAMED,
    OUTPUT_PATTERN,  /* its last part has * or ? */
    OUTPUT_UNLISTED, /* the same, for whatever else the job happens to make */
};

struct output_file {
    char *path;
    enum output_form form;
};

struct job_files {
    GArray *inputs;  /* struct input_file */
    GArray *outputs; /* struct output_file */
    int listed;      /* how many of those transfer_output_files names */
};

/* Remembers what it has seen on the disk, and looks at only so many files. */
struct disk_view;
struct disk_view *disk_view_new(void);
void disk_view_free(struct disk_view *disk);

void job_files_init(struct job_files *files);
void job_files_clear(struct job_files *files);
void job_files_add_inputs(struct job_files *files, const struct classad *job,
                          struct disk_view *disk);
void job_files_add_outputs(struct job_files *files, const struct classad *job);

/* Whether the output is that path, or one of the two is a folder that holds the other. */
bool output_feeds(const struct output_file *output, const char *input);

#endif
