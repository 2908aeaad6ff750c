/* name.h - interned names. Each spelling is stored once and lives as long as the process. */
#ifndef XP_CLASSAD_NAME_H
#define XP_CLASSAD_NAME_H

#include <stdbool.h>
#include <stdint.h>

/* What a name means where no attribute has it. */
enum ca_role {
    CA_ROLE_NONE,
    CA_ROLE_MY,
    CA_ROLE_TARGET,
    CA_ROLE_PARENT,
    CA_ROLE_ROOT,
    CA_ROLE_CURRENT_TIME,
};

struct ca_name {
    const struct ca_name *key; /* the lower-case spelling, whose address identifies the name */
    enum ca_role role;
    uint8_t column; /* of a key, as program.h gives it; else 0 */
    bool needs_quotes;
    char text[];
};

static inline uint32_t ca_hash_address(const void *address)
{
    return (uint64_t)(uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

const struct ca_name *ca_name_intern(const char *text);
/* NULL if it is new, and the allowance of classad_lend_names() is used up. */
const struct ca_name *ca_name_intern_parsed(const char *text);
/* For text that an evaluation built, which may differ every time. Once such names have taken
 * CLASSAD_MAX_EVAL_NAMES bytes, returns the key of a known name, and NULL for any other. */
const struct ca_name *ca_name_intern_computed(const char *text);
/* The key, or NULL if the name was never interned in any case, so that no ad can have it. */
const struct ca_name *ca_name_find_key(const char *text);

#endif
