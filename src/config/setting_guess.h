/* setting_guess.h - the setting that someone meant by a name that is none. */
#ifndef XP_CONFIG_SETTING_GUESS_H
#define XP_CONFIG_SETTING_GUESS_H

/* One that is spelt much like it or has the same first and last words, as NUM_CPUS has for
 * NUMBER_OF_CPUS. Else NULL. */
const char *setting_guess(const char *name);

#endif
