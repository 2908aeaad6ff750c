/* hash.h - for tables whose keys are users' text. */
#ifndef XP_BASE_HASH_H
#define XP_BASE_HASH_H

/* GLib's own hash gives "ab" and "bA" one value, so that any number of names can be made to share a
 * bucket. This one differs in each process, and so does the order of such a table. */
unsigned xp_hash_text(const void *text);

#endif
