/* settings_manual - copies a manual page from stdin to stdout, with an entry for each setting in
 * place of the line @SETTINGS@. It runs during the build and is not installed. */
#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "config/settings.h"

static void print_escaped(const char *before, const char *text, const char *after)
{
    g_autoptr(GString) escaped = g_string_new(text);

    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    printf("%s%s%s", before, escaped->str, after);
}

static void print_entry(const struct setting *setting)
{
    static const char *const type_names[] = {
        [SETTING_INT] = "NUMBER",       [SETTING_REAL] = "REAL", [SETTING_BOOL] = "BOOLEAN",
        [SETTING_TEXT] = "TEXT",        [SETTING_WORD] = "WORD", [SETTING_EXPR] = "EXPRESSION",
        [SETTING_ATTRIBUTES] = "NAMES",
    };

    printf(".TP\n.BI \"%s = \" %s\n", setting->name, type_names[setting->type]);
    print_escaped("\\&", setting->meaning, "\n");
    if (setting->type == SETTING_INT || setting->type == SETTING_REAL)
        printf("From %" PRId64 " to %" PRId64 ".\n", setting->min, setting->max);
    print_escaped("Default: ", setting_default_text(setting), ".\n");
}

int main(void)
{
    char line[1024];

    while (fgets(line, sizeof line, stdin)) {
        bool is_mark = strcmp(line, "@SETTINGS@\n") == 0;

        for (size_t i = 0; is_mark && setting_at(i); i++)
            print_entry(setting_at(i));
        if (!is_mark)
            fputs(line, stdout);
    }
    return ferror(stdin) || fflush(stdout) != 0;
}
