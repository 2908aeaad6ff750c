/* settings.h - every setting's name, type, default and meaning. */
#ifndef XP_CONFIG_SETTINGS_H
#define XP_CONFIG_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum setting_type {
    SETTING_INT,
    SETTING_REAL,
    SETTING_BOOL,
    SETTING_TEXT,
    SETTING_WORD,       /* not empty, and without blanks */
    SETTING_EXPR,       /* a ClassAd expression in the old syntax */
    SETTING_ATTRIBUTES, /* a list of names, each of a macro that is such an expression */
};

/* A name with a * in it is that of a family, such as GROUP_QUOTA_*, whose members have no default.
 */
struct setting {
    const char *name;
    enum setting_type type;
    const char *fallback;  /* the default, which may hold macros */
    char *(*detect)(void); /* or what finds it, as a string to g_free() */
    int64_t min;
    int64_t max;
    const char *meaning;
};

/* NULL after the last. */
const struct setting *setting_at(size_t index);
bool setting_is_family(const struct setting *setting);
/* What stands for the family's * in name, to be freed with g_free(); NULL if it does not fit. */
char *setting_member(const char *family, const char *name);
/* The setting of that name, in any case, else the family with the longest name that fits, or NULL.
 */
const struct setting *setting_find(const char *name);
/* Its default, for people. */
const char *setting_default_text(const struct setting *setting);
/* The name of the setting that `name` may be a misspelling of, or NULL. */
const char *setting_nearest(const char *name);

#endif
