/* error.h - a failure as one sentence for the user.
 *
 * A function that can fail returns -1 or NULL and fills its last argument, which may be NULL.
 * Callers put context in front; only the topmost one prints or logs. */
#ifndef XP_BASE_ERROR_H
#define XP_BASE_ERROR_H

#define XP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
/* For what a callback is handed and has no use for. */
#define XP_UNUSED __attribute__((unused))

struct xp_error {
    char text[1024];
};

/* Each returns -1, so that a caller can write `return xp_fail(...)`. */
int xp_fail(struct xp_error *err, const char *format, ...) XP_PRINTF(2, 3);
/* Appends ": " and the text of errno, which it leaves unchanged. */
int xp_fail_errno(struct xp_error *err, const char *format, ...) XP_PRINTF(2, 3);
/* Puts the context and ": " in front of the text. */
int xp_wrap(struct xp_error *err, const char *format, ...) XP_PRINTF(2, 3);
/* Appends ": " and the end of the file in which a child's stderr was caught, if that has any. A
 * daemon's child must not inherit its stderr, which is its log. */
int xp_add_stderr(struct xp_error *err, int fd);

#endif
