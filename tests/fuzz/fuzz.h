/* fuzz.h - what a harness defines, and what it is given. It runs in jail.h's folder and world.h's
 * world; any crash, leak, undefined behaviour or broken property is a finding. */
#ifndef XP_FUZZ_FUZZ_H
#define XP_FUZZ_FUZZ_H

#include <glib.h>
#include <stdbool.h>

/* The harness. A NUL follows the input, which may hold others. */
void fuzz_one(const char *input, size_t size);

/* A harness may define this, for options that libFuzzer must have. A NULL ends them. */
extern const char *const fuzz_options[];

#define FUZZ_REQUIRE(condition, ...)                                                               \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fuzz_fail(G_STRLOC ": " #condition, __VA_ARGS__);                                      \
    } while (0)

G_NORETURN G_GNUC_PRINTF(2, 3) void fuzz_fail(const char *property, const char *format, ...);

/* Where fuzz_write_files() puts them. */
#define FUZZ_FOLDER "/work"

/* Replaces the folder's files with the input's. The first gets this name, and each further one
 * follows a line "=== NAME". */
void fuzz_write_files(const char *input, const char *first_name);

#endif
