/* macros.h - named texts, and the $(NAME) and $FUNCTION() references that expand them.
 *
 * Names ignore case. A value is expanded when it is used, so the last definition wins; a value that
 * names its own macro means the definition before it. An *argument* is seen only by references,
 * and there hides every definition of its name. */
#ifndef XP_CONFIG_MACROS_H
#define XP_CONFIG_MACROS_H

#include <glib.h>
#include <stdint.h>

#include "config/lines.h"

/* An expansion past these limits fails, as does one whose result passes LINES_MAX_BYTES. */
enum {
    MACROS_MAX_DEPTH = 1000,    /* references within references */
    MACROS_MAX_WORK = 64 << 20, /* bytes scanned, and a few more for each reference, as in `work` */
};

/* Why the same text may expand to something else next time. */
enum macro_trait {
    MACRO_VARIES = 1 << 0,      /* it differs from one job to the next */
    MACRO_PROVISIONAL = 1 << 1, /* it stands in for a value that is not known yet */
    MACRO_AWAITED = 1 << 2,     /* its number must be fetched before it is used */
};

struct macro {
    char *name;
    char *value;
    const int64_t *number; /* if set, the value is this number as it is at each use */
    struct place place;
    unsigned traits;
    bool is_new_syntax; /* as an expression, its strings have C's escapes */
    bool used;          /* something has referred to it */
    bool expanding;     /* for finding loops */
    bool is_item;       /* of a loop, and so hides even an argument */
    struct macro *hidden;
};

struct macros {
    struct surroundings around;
    GHashTable *by_name;   /* to the latest struct macro */
    uint32_t initials[32]; /* by a name's first letter, a bit for each second letter */
    GPtrArray *names;      /* in the order of their first definitions */
    GHashTable *arguments; /* as by_name; NULL while there are none */
    unsigned traits;       /* of all that was expanded since the owner last cleared this */
    size_t work;           /* of all expansions since the owner last cleared this, or one failed */
    /* What $Ff() puts before a relative path, if not around.directory. Borrowed. */
    const char *base_directory;
    unsigned base_traits;
    /* If set, told of each $(NAME) that has neither a definition nor a default. `within` is the
     * macro whose value has it, or NULL. */
    void (*on_undefined)(void *context, const char *name, const struct macro *within,
                         struct place place);
    int (*fetch_awaited)(void *context, struct xp_error *err);
    void *context;
};

struct macros *macros_new(const struct surroundings *around);
/* Accepts NULL. */
void macros_free(struct macros *macros);

/* A hash table whose keys are names, which it does not free. */
GHashTable *macros_name_table(GDestroyNotify free_value);
/* How many bytes at the start of text are letters, digits, underscores and dots. */
size_t macros_name_length(const char *text);
bool macros_is_name(const char *text);

/* What expands to exactly text. The caller frees it with g_free(). */
char *macros_quote(const char *text);

/* These copy name and value. What they return lasts until the name is defined again. */
struct macro *macros_define(struct macros *macros, const char *name, const char *value,
                            struct place place);
/* Hides any other definition until macros_pop(). */
struct macro *macros_push(struct macros *macros, const char *name, const char *value,
                          struct place place);
void macros_pop(struct macros *macros, const char *name);
/* NULL if it is not defined. */
struct macro *macros_find(const struct macros *macros, const char *name);
struct macro *macros_set_argument(struct macros *macros, const char *name, const char *value);
/* The argument that $(name) means, or NULL. */
struct macro *macros_find_argument(const struct macros *macros, const char *name);
/* That argument, or else the definition. */
struct macro *macros_find_meant(const struct macros *macros, const char *name);

/* These append to out. An error starts with the place where the faulty text was written. */
int macros_expand(struct macros *macros, const char *text, struct place place, GString *out,
                  struct xp_error *err);
/* Does not count as a reference to macro. */
int macros_value(struct macros *macros, struct macro *macro, GString *out, struct xp_error *err);
/* macros_expand() without blanks at the ends, or NULL. The caller frees it with g_free(). */
char *macros_expanded(struct macros *macros, const char *text, struct place place,
                      struct xp_error *err);

#endif
