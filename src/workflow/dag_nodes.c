#include <string.h>

#include "workflow/dag_reader.h"

/* Names */

int dag_node_number(struct dag_reader *reader, const char *name)
{
    const char *prefix = reader->scope->prefix;
    g_autofree char *whole = *prefix ? g_strconcat(prefix, name, NULL) : NULL;

    return GPOINTER_TO_INT(g_hash_table_lookup(reader->numbers, whole ? whole : name)) - 1;
}

void dag_refuse_unknown(struct dag_reader *reader, const char *name)
{
    g_autofree char *whole = g_strconcat(reader->scope->prefix, name, NULL);
    struct xp_error cause;

    if (g_hash_table_contains(reader->scope->splices, name))
        dag_fail(reader, "%s takes no splice, and %s is one; make it a SUBDAG EXTERNAL",
                 reader->command, name);
    else if (*name == '#')
        dag_fail(reader, "a comment must have a line of its own");
    else if (!reader->failed && graph_find(reader->graph, whole, &cause) < 0)
        dag_fail(reader, "%s", cause.text);
}

void dag_check_new_name(struct dag_reader *reader, const char *name)
{
    static const char *const reserved[] = { "PARENT", "CHILD", "ALL_NODES" };

    for (size_t i = 0; i < G_N_ELEMENTS(reserved); i++) {
        if (g_ascii_strcasecmp(name, reserved[i]) == 0)
            dag_fail(reader, "%s is a keyword, and cannot be a name", name);
    }
    if (strchr(name, '+'))
        dag_fail(reader, "the name %.200s has a +, which is kept for the nodes of splices", name);
    if (dag_node_number(reader, name) >= 0 || g_hash_table_contains(reader->scope->splices, name))
        dag_fail(reader, "the name %.200s is taken already", name);
}

/* Descriptions */

/* The line that closes a description that this word opens, or NULL if it opens none. */
static char *closer_of(const char *word)
{
    if (strcmp(word, "{") == 0)
        return g_strdup("}");
    return g_str_has_prefix(word, "@=") && word[2] ? g_strconcat("@", word + 2, NULL) : NULL;
}

/* Options may follow the closing word, and are then the rest of the line. */
static void read_description(struct dag_reader *reader, const char *closer, struct recipe *recipe)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char *line;
    int rc = 0;

    recipe->form = RECIPE_TEXT;
    recipe->file = reader->place.file;
    recipe->line = reader->place.line;
    while (!reader->failed && (rc = lines_read(reader->lines, &line, &reader->error)) > 0) {
        if (g_str_has_prefix(line, closer) && strchr(" \t", line[strlen(closer)])) {
            reader->rest = g_strchug(line + strlen(closer));
            recipe->source = graph_keep(reader->graph, text->str);
            return;
        }
        if (g_string_append_c(g_string_append(text, line), '\n')->len > LINES_MAX_BYTES)
            dag_fail(reader, "the description is longer than %d MiB", LINES_MAX_BYTES >> 20);
    }
    reader->failed |= rc < 0;
    reader->rest = "";
    dag_fail(reader, "the description is not closed; end it with a line `%s`", closer);
}

void dag_description(struct dag_reader *reader)
{
    const char *name = graph_keep(reader->graph, dag_need(reader, "a name"));
    g_autofree char *closer = closer_of(dag_need(reader, "{ after its name"));
    struct recipe recipe = { 0 };

    if (!closer)
        dag_fail(reader, "%s needs { after its name", reader->command);
    if (g_hash_table_contains(reader->scope->descriptions, name))
        dag_warn(reader, "there is a description %.200s already, so this one has no effect", name);
    dag_expect_end(reader);
    if (closer)
        read_description(reader, closer, &recipe);
    if (!g_hash_table_contains(reader->scope->descriptions, name))
        g_hash_table_insert(reader->scope->descriptions, (char *)name,
                            g_memdup2(&recipe, sizeof recipe));
}

void dag_apply_descriptions(struct dag_reader *reader)
{
    const struct dag_scope *scope = reader->scope;

    for (int i = 0; g_hash_table_size(scope->descriptions) > 0 && i < scope->nodes.count; i++) {
        const struct node *node = graph_node(reader->graph, scope->nodes.at[i]);
        const struct recipe *named = g_hash_table_lookup(scope->descriptions, node->recipe->source);

        if (!named || node->kind == NODE_SUBDAG || node->recipe->form != RECIPE_FILE)
            continue;
        node->recipe->form = RECIPE_TEXT;
        node->recipe->source = named->source;
        node->recipe->file = named->file;
        node->recipe->line = named->line;
    }
}

/* Nodes */

void dag_mark_done(struct dag_reader *reader, struct node *node)
{
    if (node->kind == NODE_FINAL)
        dag_warn(reader, "a FINAL node runs even if it is marked DONE");
    else
        node->progress.stage = STAGE_SUCCEEDED;
}

static void read_options(struct dag_reader *reader, struct node *node)
{
    for (;;) {
        if (dag_keyword(reader, "DIR"))
            node->recipe->directory =
                dag_scoped_path(reader, dag_need(reader, "a folder after DIR"));
        else if (dag_keyword(reader, "NOOP"))
            node->rules.is_noop = true;
        else if (dag_keyword(reader, "DONE"))
            dag_mark_done(reader, node);
        else
            break;
    }
    dag_expect_end(reader);
}

/* NULL on failure. */
static struct node *add_node(struct dag_reader *reader, const char *name, enum node_kind kind)
{
    g_autofree char *whole = g_strconcat(reader->scope->prefix, name, NULL);
    struct xp_error cause;
    struct node *node;
    int number;

    dag_check_new_name(reader, name);
    if ((number = graph_add(reader->graph, whole, kind, &cause)) < 0)
        dag_fail(reader, "%s", cause.text);
    if (reader->failed)
        return NULL;
    node = graph_node(reader->graph, number);
    node->recipe = g_new0(struct recipe, 1);
    node->recipe->directory = reader->scope->directory;
    g_hash_table_insert(reader->numbers, (char *)node->name, GINT_TO_POINTER(number + 1));
    node_numbers_add(&reader->scope->nodes, number);
    return node;
}

static void declare(struct dag_reader *reader, enum node_kind kind)
{
    const char *name = dag_need(reader, "a node's name");
    const char *source =
        dag_need(reader, kind == NODE_SUBDAG ? "a DAG file after the node's name"
                                             : "a submit file after the node's name");
    g_autofree char *closer = kind == NODE_SUBDAG ? NULL : closer_of(source);
    struct node *node = add_node(reader, name, kind);

    if (!node)
        return;
    node->recipe->source = graph_keep(reader->graph, source);
    read_options(reader, node);
    if (closer) {
        read_description(reader, closer, node->recipe);
        read_options(reader, node);
    }
}

void dag_job(struct dag_reader *reader)
{
    declare(reader, NODE_JOB);
}

void dag_subdag(struct dag_reader *reader)
{
    if (!dag_keyword(reader, "EXTERNAL"))
        dag_fail(reader, "write SUBDAG EXTERNAL, then the node's name and its file");
    declare(reader, NODE_SUBDAG);
}

void dag_final(struct dag_reader *reader)
{
    if (reader->scope->pins)
        dag_fail(reader, "a splice cannot have a FINAL node");
    if (reader->has_final)
        dag_fail(reader, "a workflow can have only one FINAL node");
    reader->has_final = true;
    declare(reader, NODE_FINAL);
}

void dag_service(struct dag_reader *reader)
{
    declare(reader, NODE_SERVICE);
}

void dag_provisioner(struct dag_reader *reader)
{
    if (reader->has_provisioner)
        dag_fail(reader, "a workflow can have only one PROVISIONER node");
    reader->has_provisioner = true;
    dag_warn(reader, "a PROVISIONER runs as a SERVICE, so other nodes do not wait for it");
    declare(reader, NODE_SERVICE);
}

/* Dependencies */

static void add_side(struct dag_reader *reader, const char *name, struct node_numbers *side,
                     bool is_parents)
{
    const struct dag_splice *splice = g_hash_table_lookup(reader->scope->splices, name);
    int number = splice ? -1 : dag_node_number(reader, name);
    const struct node_numbers *named = &(struct node_numbers){ &number, 1 };

    if (splice)
        named = is_parents ? &splice->last : &splice->first;
    else if (number < 0)
        dag_refuse_unknown(reader, name);
    else if (graph_node(reader->graph, number)->kind > NODE_SUBDAG)
        dag_fail(reader, "%.200s is a FINAL or SERVICE node, and so can have no parent or child",
                 name);
    if (named->count == 0)
        dag_warn(reader, "the splice %.200s has no nodes, so nothing waits by way of it", name);
    if (side->count > GRAPH_MAX_LINKS)
        dag_fail(reader, "a workflow holds at most %d dependencies", GRAPH_MAX_LINKS);
    for (int i = 0; i < named->count && !reader->failed; i++)
        node_numbers_add(side, named->at[i]);
}

void dag_parent(struct dag_reader *reader)
{
    struct node_numbers parents = { 0 };
    struct node_numbers children = { 0 };
    struct xp_error cause;
    const char *name = NULL;

    while (!dag_keyword(reader, "CHILD") && (name = dag_word(reader)))
        add_side(reader, name, &parents, true);
    if (!name || !*reader->rest)
        dag_fail(reader, "write PARENT and some nodes, then CHILD and some nodes");
    while ((name = dag_word(reader)))
        add_side(reader, name, &children, false);
    if (!reader->failed && graph_connect(reader->graph, &parents, &children, &cause) < 0)
        dag_fail(reader, "%s", cause.text);
    g_free(parents.at);
    g_free(children.at);
}
