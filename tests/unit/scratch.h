/* scratch.h - a temporary directory of files for one test. */
#ifndef XP_TESTS_SCRATCH_H
#define XP_TESTS_SCRATCH_H

/* Returns its absolute path, which scratch_remove() frees. */
char *scratch_new(void);
void scratch_remove(char *directory);
/* Makes the folders on the way. A name that ends in a slash is only a folder, and text that starts
 * with #! is executable. */
void scratch_write(const char *directory, const char *name, const char *text);
/* The caller frees it with g_free(). */
char *scratch_read(const char *directory, const char *name);

#endif
