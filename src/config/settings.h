/* settings.h - every setting's name, type, default and meaning. */
#ifndef XP_CONFIG_SETTINGS_H
#define XP_CONFIG_SETTINGS_H

#include <stdint.h>

enum setting_type {
    SETTING_INT,
    SETTING_WORD,       /* not empty, and without blanks */
    SETTING_EXPR,       /* a ClassAd expression in the old syntax */
    SETTING_ATTRIBUTES, /* a list of names, each of a macro that is such an expression */
};

struct setting {
    const char *name;
    enum setting_type type;
    const char *fallback;  /* the default, which may hold macros */
    char *(*detect)(void); /* or what finds it, as a string to g_free() */
    int64_t min;
    int64_t max;
    const char *meaning;
};

/* Ended by a zeroed row. */
extern const struct setting settings[];

/* NULL if there is none of that name, in any case. */
const struct setting *setting_find(const char *name);
/* Its default, for people. */
const char *setting_default_text(const struct setting *setting);
/* The name of the setting that `name` may be a misspelling of, or NULL. */
const char *setting_nearest(const char *name);

#endif
