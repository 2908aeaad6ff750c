#include "workflow/flow_file.h"

#include <string.h>

#include "submit/file_text.h"

bool flow_file_is_named(const char *name)
{
    const char *ending = strrchr(name, '.');

    return ending && g_ascii_strcasecmp(ending, ".flow") == 0;
}

bool flow_file_is_likely(const char *text)
{
    static const char pattern[] = "^[ \t]*((activity|process|run)[ \t]+\\w+[ \t]*[(]"
                                  "|(var|shared|param)[ \t]+\\w+[ \t]*=|import[ \t]+\")";

    return g_regex_match_simple(
        pattern, text, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0);
}

static char *load_file(const char *name, void *context, struct xp_error *err)
{
    struct charter *charter = context;
    const struct surroundings around = { charter->text[CHARTER_DIRECTORY], NULL };
    char *text = file_text_read(strcmp(name, "-") == 0 ? "./-" : name, &around, err);

    if (text) {
        charter_append(charter, CHARTER_FLOW_SOURCES, name);
        charter_append(charter, CHARTER_FLOW_SOURCES, text);
    }
    return text;
}

struct flow_program *flow_file_read(struct charter *charter, struct xp_error *err)
{
    g_autofree char *name = NULL;

    if (!charter->number[CHARTER_USE_DAG_DIR])
        return flow_program_read(charter->list[CHARTER_FILES][0], load_file, charter, err);
    name = g_path_get_basename(charter->text[CHARTER_STEM]);
    charter_set_text(charter, CHARTER_DIRECTORY, g_path_get_dirname(charter->text[CHARTER_STEM]));
    return flow_program_read(name, load_file, charter, err);
}

static char *load_source(const char *name, void *context, struct xp_error *err)
{
    for (char **source = context; source[0] && source[1]; source += 2) {
        if (strcmp(source[0], name) == 0)
            return g_strdup(source[1]);
    }
    xp_fail(err, "the workflow's record lacks the file %.200s", name);
    return NULL;
}

struct flow_program *flow_file_program(const struct charter *charter, struct xp_error *err)
{
    char **sources = charter->list[CHARTER_FLOW_SOURCES];

    return flow_program_read(sources[0] ? sources[0] : "", load_source, sources, err);
}
