/* jdl_ad.h - reads the attributes of one ad of a description, and gathers its job's commands.
 *
 * The first failure is kept and later ones are dropped, so a reader need not stop at one. Text and
 * arrays that it is given last until jdl_ad_clear(). */
#ifndef XP_SUBMIT_JDL_AD_H
#define XP_SUBMIT_JDL_AD_H

#include "classad/source.h"
#include "submit/jdl.h"

/* The whole description */
struct jdl {
    const struct jdl_target *target;
    struct classad_sources *sources;
    const struct classad *root;
    GHashTable *outputs; /* the files that its jobs write, as far as they are known */
    bool is_dag;
    GHashTable *warned;
    bool failed;
    struct xp_error error;
};

struct jdl_ad {
    struct jdl *jdl;
    const struct classad *ad;
    struct place place;    /* for what has no better one */
    const char *parameter; /* what replaces _PARAM_, or NULL */
    size_t grown_bytes;    /* by which its texts have grown, as marks were replaced */
    GPtrArray *commands;   /* the names of the macros that it has pushed */
    GPtrArray *texts;
    GPtrArray *arrays;
};

struct jdl_ad jdl_ad_of(struct jdl *jdl, const struct classad *ad, struct place place);
/* Takes its commands back too. */
void jdl_ad_clear(struct jdl_ad *ad);
/* Frees text, which came from GLib, when ad is cleared. Returns text. */
char *jdl_keep(struct jdl_ad *ad, char *text);

/* Attributes. One that is absent or wrong gives NULL, false or an empty array. */

bool jdl_has(const struct jdl_ad *ad, const char *name);
/* An empty string counts as absent. */
const char *jdl_string(struct jdl_ad *ad, const char *name);
/* One string or a list of them, in which lists may nest. */
GPtrArray *jdl_strings(struct jdl_ad *ad, const char *name);
bool jdl_int(struct jdl_ad *ad, const char *name, int64_t least, int64_t *value);
/* Not evaluated: in the new syntax, and with TARGET for `other`. */
const char *jdl_expression(struct jdl_ad *ad, const char *name);
/* One word or a list of them, each a string or else taken as written. value may be NULL. */
GPtrArray *jdl_words(struct jdl_ad *ad, const struct classad_expr *value);

/* Gives the job a submit command, on behalf of an attribute. No macro is expanded
 * in value. Does nothing if that is NULL. */
void jdl_command(struct jdl_ad *ad, const char *name, const char *command, const char *value);
/* The same, for an expression that is compared as it is, so that $$( in it is not quoted. */
void jdl_expression_command(struct jdl_ad *ad, const char *name, const char *command,
                            const char *text);

/* Where an attribute or a list member was written; for NULL, the ad's own place. */
struct place jdl_place_of(const struct jdl_ad *ad, const struct classad_expr *value);
struct place jdl_place(const struct jdl_ad *ad, const char *name);
void jdl_fail(struct jdl *jdl, struct place place, const char *format, ...) XP_PRINTF(3, 4);
/* Once for each attribute and format, however many jobs earn it. */
void jdl_warn(struct jdl_ad *ad, const char *name, const char *format, ...) XP_PRINTF(3, 4);

#endif
