#include "plan/cycle.h"

enum { MOST_NAMED = 20 };
enum mark { UNSEEN, ON_PATH, LEADS_TO_NONE };

struct step {
    int node;
    int next_child;
};

static GPtrArray *names_from(const struct digraph *digraph, const struct step *path, int depth,
                             int first)
{
    GPtrArray *names = g_ptr_array_new();
    int start = depth - 1;

    while (start > 0 && path[start].node != first)
        start--;
    for (int i = start; i < depth; i++) {
        const char *name = digraph->name(digraph->graph, path[i].node);

        if (name)
            g_ptr_array_add(names, (char *)name);
    }
    return names;
}

/* Depth first, with a stack of its own, since a chain may have millions of nodes. */
static GPtrArray *search_from(const struct digraph *digraph, int root, guint8 *marks,
                              struct step *path)
{
    int depth = 1;

    path[0] = (struct step){ root, 0 };
    marks[root] = ON_PATH;
    while (depth > 0) {
        struct step *last = &path[depth - 1];
        int child = digraph->child(digraph->graph, last->node, last->next_child++);

        if (child < 0) {
            marks[last->node] = LEADS_TO_NONE;
            depth--;
        } else if (marks[child] == ON_PATH) {
            return names_from(digraph, path, depth, child);
        } else if (marks[child] == UNSEEN) {
            marks[child] = ON_PATH;
            path[depth++] = (struct step){ child, 0 };
        }
    }
    return NULL;
}

GPtrArray *cycle_find(const struct digraph *digraph)
{
    guint8 *marks = g_new0(guint8, digraph->size);
    struct step *path = g_new(struct step, digraph->size);
    GPtrArray *names = NULL;

    for (int node = 0; node < digraph->size && !names; node++) {
        if (marks[node] == UNSEEN)
            names = search_from(digraph, node, marks, path);
    }
    g_free(path);
    g_free(marks);
    return names;
}

char *cycle_text(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < MIN(names->len, MOST_NAMED); i++)
        g_string_append_printf(text, "%.200s -> ", (char *)names->pdata[i]);
    if (names->len > MOST_NAMED)
        g_string_append_printf(text, "%u more -> ", names->len - MOST_NAMED);
    g_string_append_printf(text, "%.200s", (char *)names->pdata[0]);
    return g_string_free(text, FALSE);
}
