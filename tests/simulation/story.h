/* story.h - what happens in one seed, told line by line if that is wanted. */
#ifndef XP_SIMULATION_STORY_H
#define XP_SIMULATION_STORY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdnoreturn.h>

extern bool story_is_told;

/* After the time and the process. */
void story(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Tells why the seed fails, whether or not the rest is told, and ends it. */
noreturn void story_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The name of a frame's type, as in the source. */
const char *story_frame_name(int type);

/* Two runs of a seed must come to the same digest. */
void story_digest_add(uint64_t value);
uint64_t story_digest(void);

#endif
