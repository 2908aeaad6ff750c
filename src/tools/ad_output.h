/* ad_output.h - prints a stream of ads as -long, -json or -af ask, in constant memory.
 *
 * No control character of an ad is printed: JSON escapes them, and elsewhere they are spaces. */
#ifndef XP_TOOLS_AD_OUTPUT_H
#define XP_TOOLS_AD_OUTPUT_H

#include "classad/classad.h"
#include "tools/cli.h"

enum ad_format {
    AD_FORMAT_NONE, /* prints nothing: no option has chosen a format */
    AD_FORMAT_LONG, /* a line for each attribute, sorted by name; a blank line between ads */
    AD_FORMAT_JSON, /* one array */
    AD_FORMAT_AUTO, /* the values of some expressions */
};

struct ad_output;

struct ad_output *ad_output_new(FILE *stream, enum ad_format format);
enum ad_format ad_output_format(const struct ad_output *output);
/* Before anything is printed. */
void ad_output_redirect(struct ad_output *output, FILE *stream);
/* Makes -long start each job with a line like "** Proc 12.0:". */
void ad_output_title_jobs(struct ad_output *output);
/* A chained ad is printed whole. */
void ad_output_print(struct ad_output *output, const struct classad *ad);
/* Completes the output. Leave it out after a failure, so that a part cannot pass for the whole. */
void ad_output_finish(struct ad_output *output);
/* Accepts NULL. */
void ad_output_free(struct ad_output *output);

/* The rows that a command puts in its table of options, whose own ids stay below these. */
enum {
    AD_OPTION_LONG = 100,
    AD_OPTION_JSON,
    AD_OPTION_AUTO,
    AD_OPTION_ATTRIBUTES,
    AD_OPTION_FORMAT
};

// clang-format off
#define AD_OUTPUT_OPTIONS                                                                          \
    { AD_OPTION_LONG, "long", NULL, "print whole ads" },                                           \
    { AD_OPTION_JSON, "json", NULL, "print whole ads as one JSON array" },                         \
    { AD_OPTION_AUTO, "af:", "EXPR...", "print these values; letters: j l h V r , t n g" },        \
    { AD_OPTION_AUTO, "autoformat:", "EXPR...", NULL },                                            \
    { AD_OPTION_ATTRIBUTES, "attributes", "A,B", "print only these attributes of each ad" }
#define AD_OUTPUT_COMPAT_OPTIONS                                                                   \
    { AD_OPTION_FORMAT, "format", "FORMAT EXPR", "print a value as printf would; may be repeated" }
// clang-format on

/* Applies one of those options, and ignores any other. Exits if it is used wrongly. */
void ad_output_take_option(struct ad_output *output, struct cli *cli, int option);

#endif
