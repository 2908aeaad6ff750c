/* The build links each of xpool's programs into one object. That shows only its main(), as
 * NAME_main, and has all of its static variables in the section NAME_variables. */
#include "simulation/os/program.h"

#include <glib.h>

struct image {
    char *start;
    char *end;
    void *initial;
    void *loaded; /* where what is in place now belongs */
};

#define REAL_PROGRAM(name)                                                                         \
    int name##_main(int argc, char **argv);                                                        \
    extern char name##_start[] __asm__("__start_" #name "_variables");                             \
    extern char name##_end[] __asm__("__stop_" #name "_variables");                                \
    const struct program name##_program = { #name, name##_main, true,                              \
                                            &(struct image){ name##_start, name##_end, 0, 0 } }

REAL_PROGRAM(matchmaker);
REAL_PROGRAM(schedd);
REAL_PROGRAM(startd);
REAL_PROGRAM(launcher);
REAL_PROGRAM(agent);
REAL_PROGRAM(steward);
REAL_PROGRAM(planner);
REAL_PROGRAM(global);
REAL_PROGRAM(site);
REAL_PROGRAM(machine);

/* Not memcpy(), which the address sanitizer would stop at the gaps between variables. */
__attribute__((no_sanitize_address)) static void *copy(const struct image *image, void *to,
                                                       const void *from)
{
    for (size_t i = 0; i < (image->end - image->start) / sizeof(long); i++)
        ((volatile long *)to)[i] = ((const long *)from)[i];
    return to;
}

static void *duplicate(const struct image *image, const void *variables)
{
    return copy(image, g_malloc(image->end - image->start), variables);
}

void *program_new_variables(const struct program *program)
{
    struct image *image = program->image;

    if (image && !image->initial)
        image->initial = duplicate(image, image->start);
    return image ? duplicate(image, image->initial) : NULL;
}

void program_load_variables(const struct program *program, void *variables)
{
    struct image *image = program->image;

    if (!image || image->loaded == variables)
        return;
    if (image->loaded)
        copy(image, image->loaded, image->start);
    copy(image, image->start, variables);
    image->loaded = variables;
}
