/* cli.h - what all commands share: options in HTCondor's manner, -help, -version, and errors.
 *
 * An option takes one dash or two, in any case, before or after operands, and may be shortened.
 * The first row that a prefix fits wins, so new rows go last and break nobody's script. */
#ifndef XP_TOOLS_CLI_H
#define XP_TOOLS_CLI_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdnoreturn.h>

#include "base/log.h"

enum { EXIT_USAGE = 2 };
enum { CLI_END = -1, CLI_OPERAND = 0 };
/* The ids of options that cli_next() deals with itself. */
enum {
    CLI_IGNORED = -2,   /* HTCondor needs it for what is done here anyway */
    CLI_THIS_HOST = -3, /* the command fails unless the value names this host */
};

struct cli_option {
    int id;            /* above 0, or one of those two */
    const char *name;  /* ending in ':' if it takes letters, as in -af:jr */
    const char *value; /* what the help calls its value, ending in "..." for several; or NULL */
    const char *help;  /* NULL for another spelling of an option, which the help leaves out */
};

struct cli_command {
    const char *usage; /* what follows the command's name; a line for each form */
    const char *summary;
    const struct cli_option *options; /* ended by a zeroed row */
    const char *examples;             /* a line for each */
    /* More options, or NULL, which it has under HTCondor's name for it. They come first. */
    const struct cli_option *compat_options;
};

// clang-format off
#define CLI_HOST_OPTIONS                                                                           \
    { CLI_THIS_HOST, "name", "HOST", "fail unless this is the schedd's host" },                    \
    { CLI_THIS_HOST, "pool", "HOST", "fail unless this is the pool's host" }
// clang-format on

struct cli {
    const struct cli_command *command;
    char **rest;
    bool options_ended;
    const char *value;   /* the operand, or the option's value */
    const char *letters; /* after the option's colon, or empty */
};

struct cli cli_begin(const struct cli_command *command, char **argv);
/* An option's id, CLI_OPERAND or CLI_END. Exits after -help, -version or a wrong option. */
int cli_next(struct cli *cli);
/* The next word unless it is an option: for those that take several values. Else NULL. */
const char *cli_next_word(struct cli *cli);
/* cli->value as a whole number. Exits if it is none, or out of range. */
int64_t cli_int(const struct cli *cli, int64_t min, int64_t max);

/* These write one line on stderr, after the command's name. */
/* Returns EXIT_FAILURE. */
int cli_fail(const struct xp_error *err);
noreturn void cli_usage_error(const char *format, ...) XP_PRINTF(1, 2);

/* What main() returns: status, or a failure if the output could not be written. */
int cli_finish(int status);
/* Whether the stream is a terminal that can redraw a line. */
bool cli_terminal(FILE *stream);
/* Whether it is one, and its user has not set NO_COLOR. */
bool cli_colour(FILE *stream);

#endif
