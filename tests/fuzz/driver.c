/* The main() of every harness, which hands libFuzzer's inputs to fuzz_one(). */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "fuzz/jail.h"
#include "fuzz/mutate.h"
#include "fuzz/world.h"
#include "fuzz/wrap.h"

#define FILE_MARK "\n=== "

int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*run)(const uint8_t *data, size_t size));
int main(int argc, char **argv);
#pragma weak fuzz_options

void fuzz_fail(const char *property, const char *format, ...)
{
    va_list arguments;

    fprintf(stderr, "BROKEN PROPERTY: %s\n", property);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

static void write_file(const char *name, const char *text)
{
    g_autofree char *path = g_canonicalize_filename(name, FUZZ_FOLDER);

    if (g_str_has_prefix(path, FUZZ_FOLDER "/"))
        jail_write(path, text);
}

void fuzz_write_files(const char *input, const char *first_name)
{
    g_auto(GStrv) files = g_strsplit(input, FILE_MARK, 16);

    jail_empty(FUZZ_FOLDER);
    write_file(first_name, *files ? *files : "");
    for (int i = 1; *files && files[i]; i++) {
        g_auto(GStrv) parts = g_strsplit(files[i], "\n", 2);

        if (*parts)
            write_file(parts[0], parts[1] ? parts[1] : "");
    }
}

static int run(const uint8_t *data, size_t size)
{
    char *input = g_malloc0(size + 1);

    memcpy(input, data, size);
    world_reset();
    fuzz_one(input, size);
    g_free(input);
    return 0;
}

/* Wrapped, so that a harness can have a daemon's main() too. */
WRAP(int, main)(int argc, char **argv)
{
    static char **arguments;
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();

    g_strv_builder_addv(all, (const char **)argv);
    if (fuzz_options)
        g_strv_builder_addv(all, (const char **)fuzz_options);
    arguments = g_strv_builder_end(all);
    argc = (int)g_strv_length(arguments);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
    mutate_load_words(argv + 1);
    jail_enter(argv + 1);
    return LLVMFuzzerRunDriver(&argc, &arguments, run);
}
