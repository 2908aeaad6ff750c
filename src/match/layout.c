#include "match/layout.h"

#include <string.h>

#include "base/text.h"
#include "job/managed.h"
#include "job/parallel.h"
#include "match/market.h"

enum { LONGEST_NAME = 255 };

static void member_clear(void *member)
{
    g_free(((struct layout_member *)member)->host);
    g_free(((struct layout_member *)member)->machine);
    g_free(((struct layout_member *)member)->site);
}

struct layout *layout_new(void)
{
    struct layout *layout = g_new0(struct layout, 1);

    layout->members = g_array_new(FALSE, FALSE, sizeof(struct layout_member));
    layout->nodes = g_array_new(FALSE, FALSE, sizeof(struct layout_node));
    g_array_set_clear_func(layout->members, member_clear);
    return layout;
}

void layout_free(struct layout *layout)
{
    if (!layout)
        return;
    g_array_unref(layout->members);
    g_array_unref(layout->nodes);
    g_free(layout);
}

void layout_add_member(struct layout *layout, const char *host, const char *machine,
                       const char *site)
{
    struct layout_member member = { .host = g_strdup(host),
                                    .machine = xp_one_line(g_strndup(machine, LONGEST_NAME)),
                                    .site = xp_one_line(g_strndup(site, LONGEST_NAME)) };

    g_array_append_val(layout->members, member);
}

void layout_add_node(struct layout *layout, int member, int job)
{
    g_array_append_vals(layout->nodes, &(struct layout_node){ member, job }, 1);
    layout_member(layout, member)->nodes++;
    layout->job_count = MAX(layout->job_count, job + 1);
    layout->ranks++;
}

void layout_put(struct frame_buffer *out, const struct layout *layout)
{
    frame_put_int(out, layout_member_count(layout));
    for (int i = 0; i < layout_member_count(layout); i++) {
        frame_put_string(out, layout_member(layout, i)->host);
        frame_put_string(out, layout_member(layout, i)->machine);
        frame_put_string(out, layout_member(layout, i)->site);
    }
    frame_put_int(out, layout_node_count(layout));
    for (int i = 0; i < layout_node_count(layout); i++) {
        frame_put_int(out, layout_node(layout, i).member);
        frame_put_int(out, layout_node(layout, i).job);
    }
    frame_put_int(out, layout->ranks);
    for (int i = 0; i < layout_member_count(layout); i++)
        frame_put_int(out, layout_member(layout, i)->nodes);
}

struct layout *layout_get(struct frame *in)
{
    struct layout *layout = layout_new();

    for (int64_t left = frame_get_range(in, 1, PARALLEL_MOST_NODES); left > 0 && !in->bad; left--) {
        const char *host = frame_get_string(in);
        const char *machine = frame_get_string(in);

        layout_add_member(layout, host, machine, frame_get_string(in));
    }
    for (int64_t left = frame_get_range(in, 1, PARALLEL_MOST_NODES); left > 0 && !in->bad; left--) {
        int member = (int)frame_get_range(in, 0, layout_member_count(layout) - 1);

        layout_add_node(layout, member, (int)frame_get_range(in, 0, PARALLEL_MOST_NODES - 1));
    }
    layout->ranks = (int)frame_get_range(in, layout->ranks, MANAGED_MOST_RANKS);
    for (int i = 0; i < layout_member_count(layout); i++) {
        struct layout_member *member = layout_member(layout, i);

        member->nodes = (int)frame_get_range(in, member->nodes, PARALLEL_MOST_NODES);
    }
    if (in->bad)
        layout_free(g_steal_pointer(&layout));
    return layout;
}

int layout_first_rank(const struct layout *layout, int node)
{
    int nodes = layout_node_count(layout);

    return (int)(((int64_t)node * layout->ranks + nodes - 1) / nodes);
}

int layout_node_of(const struct layout *layout, int rank)
{
    return (int)((int64_t)rank * layout_node_count(layout) / layout->ranks);
}

int layout_member_of(const struct layout *layout, int rank)
{
    return layout_node(layout, layout_node_of(layout, rank)).member;
}

int layout_site_end(const struct layout *layout, int member)
{
    const char *site = layout_member(layout, member)->site;

    while (member < layout_member_count(layout) &&
           strcmp(layout_member(layout, member)->site, site) == 0)
        member++;
    return member;
}

static bool is_among(const struct layout *layout, int node, int first, int end)
{
    return node < layout_node_count(layout) && layout_node(layout, node).member >= first &&
           layout_node(layout, node).member < end;
}

char *layout_ranks_text(const struct layout *layout, int first, int end)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (int node = 0; node < layout_node_count(layout); node++) {
        int lowest = layout_first_rank(layout, node);

        if (!is_among(layout, node, first, end))
            continue;
        while (is_among(layout, node + 1, first, end))
            node++;
        g_string_append_printf(list, "%s%d", list->len ? "," : "", lowest);
        if (layout_first_rank(layout, node + 1) - 1 > lowest)
            g_string_append_printf(list, "-%d", layout_first_rank(layout, node + 1) - 1);
    }
    return g_strconcat(strpbrk(list->str, ",-") ? "ranks " : "rank ", list->str, NULL);
}

/* Blueprints */

void blueprint_put(struct frame_buffer *out, const struct blueprint *blueprint)
{
    layout_put(out, blueprint->layout);
    frame_put_ad(out, classad_parent(blueprint->jobs->pdata[0]));
    for (guint i = 0; i < blueprint->jobs->len && frame_fits(out); i++)
        frame_put_ad(out, blueprint->jobs->pdata[i]);
}

int blueprint_get(struct frame *in, struct blueprint *blueprint)
{
    struct classad *cluster;

    blueprint->layout = layout_get(in);
    blueprint->jobs = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    cluster = frame_get_ad(in);
    while (!in->bad && (int)blueprint->jobs->len < blueprint->layout->job_count) {
        struct classad *job = frame_get_ad(in);

        in->bad |= !job || !cluster;
        g_ptr_array_add(blueprint->jobs, job);
        if (!in->bad)
            classad_chain(job, cluster);
    }
    classad_unref(cluster);
    if (in->bad)
        blueprint_clear(blueprint);
    return in->bad ? -1 : 0;
}

void blueprint_clear(struct blueprint *blueprint)
{
    layout_free(g_steal_pointer(&blueprint->layout));
    g_clear_pointer(&blueprint->jobs, g_ptr_array_unref);
}

struct classad *blueprint_node_ad(const struct blueprint *blueprint, int node)
{
    struct classad *whole =
        classad_flatten(blueprint->jobs->pdata[layout_node(blueprint->layout, node).job]);
    g_autofree char *text = NULL;
    g_autofree char *numbered = NULL;
    struct classad *ad;

    if (classad_lookup(whole, MPI_CONSOLE)) /* a command line has no $(Node), only text */
        return whole;
    text = classad_to_text(whole);
    numbered = parallel_for_node(text, node);
    if (strcmp(text, numbered) == 0 || !(ad = classad_parse(numbered, CLASSAD_NEW, NULL)))
        return whole;
    classad_unref(whole);
    return ad;
}
