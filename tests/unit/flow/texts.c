#include "unit/flow/texts.h"

#include <string.h>

#include "unit/unit.h"

#define FILE_MARK "\n=== "

struct folder {
    const char *text;
    GHashTable *asked;
};

static char *load(const char *name, void *context, struct xp_error *err)
{
    const struct folder *folder = context;
    g_autofree char *mark = g_strconcat(FILE_MARK, name, "\n", NULL);
    const char *start = folder->text;
    const char *end;

    CU_ASSERT(g_hash_table_add(folder->asked, g_strdup(name)));
    if (strcmp(name, "f") != 0) {
        if (!(start = strstr(start, mark))) {
            xp_fail(err, "cannot open %s", name);
            return NULL;
        }
        start += strlen(mark);
    }
    end = strstr(start, FILE_MARK);
    return end ? g_strndup(start, end - start) : g_strdup(start);
}

struct flow_program *texts_try(const char *text, struct xp_error *err)
{
    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    return flow_program_read("f", load, &(struct folder){ text, asked }, err);
}

const struct flow_program *texts_read(const char *text)
{
    static struct flow_program *program;
    struct xp_error err = { "" };

    flow_program_free(program);
    program = texts_try(text, &err);
    UNIT_ASSERT_TEXT(err.text, "");
    UNIT_REQUIRE(program);
    return program;
}

const char *texts_verdict(const char *text)
{
    static struct xp_error err;

    xp_fail(&err, "accepted");
    flow_program_free(texts_try(text, &err));
    return err.text;
}

const struct flow_statement *texts_find(const struct flow_statement *from, const char *digits)
{
    for (; *digits; digits++) {
        UNIT_REQUIRE((guint)(*digits - '0') < from->children->len);
        from = from->children->pdata[*digits - '0'];
    }
    return from;
}
