#include "transfer/outputs.h"

#include <errno.h>
#include <string.h>

#include "config/value_text.h"
#include "transfer/baseline.h"
#include "transfer/files.h"
#include "transfer/names.h"

struct search {
    const char *scratch;
    outputs_visit_fn *visit;
    void *context;
    int item;
    const char *program; /* its name, or NULL if it is not transferred */
};

static int found(void *context, const char *path, const char *name, const struct stat *status,
                 struct mishap *mishap)
{
    const struct search *search = context;

    return search->visit(search->context, &(struct output){ search->item, name, path, status },
                         mishap);
}

static int found_changed(void *context, const char *path, const char *name,
                         const struct stat *status, struct mishap *mishap)
{
    const struct search *search = context;

    return g_strcmp0(name, search->program) == 0 ? 0 : found(context, path, name, status, mishap);
}

static int find_matches(struct search *search, const char *listed, struct mishap *mishap)
{
    const char *pattern = plan_pattern(listed);
    g_autofree char *written = g_strndup(listed, pattern - listed);
    g_autofree char *folder = name_resolve(search->scratch, written);
    g_auto(GStrv) names = files_list(folder, mishap);

    if (!names)
        return -1;
    for (char **name = names; *name; name++) {
        g_autofree char *path = name_join(folder, *name);
        struct stat status;

        if (!value_text_matches(pattern, *name) || baseline_is_reserved(*name))
            continue;
        if (files_look_at(path, &status, mishap) < 0 ||
            ((S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
             files_walk_if_there(path, *name, found, search, mishap) < 0))
            return -1;
    }
    return 0;
}

bool outputs_lack(const char *scratch, const char *listed)
{
    g_autofree char *path = name_resolve(scratch, listed);
    struct stat status;

    return !plan_pattern(listed) && stat(path, &status) < 0 &&
           (errno == ENOENT || errno == ENOTDIR);
}

static int find_listed(struct search *search, const char *listed, int *missing,
                       struct mishap *mishap)
{
    g_autofree char *path = name_resolve(search->scratch, listed);

    if (plan_pattern(listed))
        return find_matches(search, listed, mishap);
    if (!outputs_lack(search->scratch, listed))
        return files_walk_if_there(path, "", found, search, mishap);
    if (*missing < 0)
        *missing = search->item;
    return 0;
}

int outputs_find(const struct plan *plan, const char *scratch, outputs_visit_fn *visit,
                 void *context, int *missing, struct mishap *mishap)
{
    g_autofree char *program =
        *plan->text[PLAN_PROGRAM] ? name_last(plan->text[PLAN_PROGRAM]) : NULL;
    struct search search = { scratch, visit, context, PLAN_ITEM_UNLISTED, program };

    *missing = -1;
    if (!plan->number[PLAN_LISTS_OUTPUTS])
        return baseline_changes(scratch, found_changed, &search, mishap);
    for (search.item = 0; search.item < plan->output_count; search.item++) {
        if (find_listed(&search, plan->outputs[search.item], missing, mishap) < 0)
            return -1;
    }
    return 0;
}
