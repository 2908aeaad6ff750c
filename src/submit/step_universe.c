/* step_universe.c - what kind of job it is: its universe and its container. */
#include <string.h>

#include "config/value_text.h"
#include "job/parallel.h"
#include "submit/steps.h"

#define UNIVERSE_NAMES NAMES("universe", "JobUniverse")

static const struct universe_name {
    const char *name;
    enum universe universe;
    const char *refusal;
} universe_names[] = {
    { "vanilla", UNIVERSE_VANILLA, NULL },
    { "container", UNIVERSE_VANILLA, NULL },
    { "docker", UNIVERSE_VANILLA, NULL },
    { "scheduler", UNIVERSE_SCHEDULER, NULL },
    { "grid", UNIVERSE_GRID, NULL },
    { "java", UNIVERSE_JAVA, NULL },
    { "parallel", UNIVERSE_PARALLEL, NULL },
    { "local", UNIVERSE_LOCAL, NULL },
    { "standard", .refusal = "the standard universe is gone; use vanilla" },
    { "mpi", .refusal = "the mpi universe is gone; use parallel" },
    { "vm", .refusal = "xpool does not run virtual machines; use another universe" },
};

static enum universe find_universe(struct draft *draft, const char *text)
{
    int64_t number = -1;

    g_ascii_string_to_signed(text, 10, 1, INT32_MAX, &number, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(universe_names); i++) {
        const struct universe_name *row = &universe_names[i];

        if (number != row->universe && g_ascii_strcasecmp(text, row->name) != 0)
            continue;
        if (row->refusal)
            draft_fail(draft, "%s", row->refusal);
        return row->universe;
    }
    draft_fail(draft,
               "there is no universe '%.200s'; use vanilla, container, docker, parallel, "
               "local or scheduler",
               text);
    return UNIVERSE_VANILLA;
}

void step_universe(struct draft *draft)
{
    const char *text = draft_text(draft, UNIVERSE_NAMES);
    enum universe universe = text ? find_universe(draft, text) : UNIVERSE_VANILLA;
    const struct macro *node = macros_find(draft->macros, "Node");
    const char *resource = draft_text(draft, NAMES("grid_resource", "GridResource"));

    if (universe == UNIVERSE_GRID && !resource)
        draft_fail(draft, "the grid universe needs grid_resource");
    draft_set_string(draft, "GridResource", resource);
    draft_set_int(draft, "JobUniverse", universe);
    if (!node || !node->place.file)
        macros_define(draft->macros, "Node",
                      universe == UNIVERSE_PARALLEL ? PARALLEL_NODE_MARK : "", (struct place){ 0 })
            ->traits = draft->macros->traits;
}

bool draft_in_universe(struct draft *draft, enum universe universe)
{
    return draft_int_or(draft, "JobUniverse", 0) == universe;
}

/* An image that is a file or a folder goes with the inputs, unless machines have it already. */
static void set_image(struct draft *draft, const char *image)
{
    const char *scheme = g_uri_peek_scheme(image);
    bool in_registry = g_strcmp0(scheme, "docker") == 0 || g_strcmp0(scheme, "oras") == 0;
    bool is_sent = !in_registry && !g_str_has_prefix(image, "/cvmfs/");
    bool wanted;

    if (draft_bool(draft, NAMES("transfer_container", "TransferContainer"), &wanted)) {
        draft_set_bool(draft, "TransferContainer", wanted);
        is_sent &= wanted;
    }
    draft_set_bool(draft,
                   g_strcmp0(scheme, "docker") == 0  ? "WantDockerImage"
                   : g_str_has_suffix(image, ".sif") ? "WantSIF"
                                                     : "WantSandboxImage",
                   true);
    draft_set_string(draft, "ContainerImageFullPath", is_sent ? image : NULL);
    draft_set_string(draft, "ContainerImage",
                     is_sent ? draft_keep(draft, g_path_get_basename(image)) : image);
}

void step_container(struct draft *draft)
{
    const char *universe = draft_text(draft, UNIVERSE_NAMES);
    bool is_docker = universe && value_text_after_word(universe, "docker");
    bool is_container = universe && value_text_after_word(universe, "container");
    const char *docker_image = draft_unquoted(draft, NAMES("docker_image", "DockerImage"));
    const char *image = draft_unquoted(draft, NAMES("container_image", "ContainerImage"));

    if (docker_image && image)
        draft_fail(draft, "give docker_image or container_image, not both");
    if (is_docker && !docker_image)
        draft_fail(draft, "the docker universe needs docker_image");
    if (is_container && !docker_image && !image)
        draft_fail(draft, "the container universe needs container_image");
    if (docker_image || image)
        draft_set_bool(draft, is_docker ? "WantDocker" : "WantContainer", true);
    if (docker_image && !is_docker)
        draft_set_bool(draft, "WantDockerImage", true);
    draft_set_string(draft, "DockerImage", docker_image);
    if (image)
        set_image(draft, image);
}

bool draft_in_container(struct draft *draft)
{
    return draft_lookup(draft, "DockerImage") || draft_lookup(draft, "ContainerImage");
}
