/* jail.h - keeps fuzzed input from the machine.
 *
 * To the code under test, and to the harnesses, "/" is a scratch folder, as after chroot(), which
 * would need privileges. No link can be made there, so none leads out. The C library's and GLib's
 * calls that start or signal another process fail (world.c) or do not link (local.mk); a raw
 * syscall() is not stopped. Where the kernel has Landlock, it also refuses any write that gets past
 * this. */
#ifndef XP_FUZZ_JAIL_H
#define XP_FUZZ_JAIL_H

/* Makes the folder, under TMPDIR, for as long as the process lasts. libFuzzer may still write to
 * the working directory, and to those of its arguments that are directories. */
void jail_enter(char *const *arguments);
/* Where that path really is. Free it with g_free(). */
char *jail_path(const char *path);
/* Leaves the folder there, and empty. */
void jail_empty(const char *folder);
/* Makes the folders on the way, and the file executable if it starts with #!. A name that cannot
 * be a file's is passed over. */
void jail_write(const char *path, const char *text);

#endif
