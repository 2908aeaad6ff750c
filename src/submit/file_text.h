/* file_text.h - a file's whole text, and whether that is JDL or a submit file. */
#ifndef XP_SUBMIT_FILE_TEXT_H
#define XP_SUBMIT_FILE_TEXT_H

#include "config/lines.h"

enum { FILE_TEXT_MAX_BYTES = 256 << 20 };

/* Without a byte-order mark, and with LF for every line's end. "-" is the standard input, which
 * can be read only once. Free with g_free(). */
char *file_text_read(const char *path, const struct surroundings *around, struct xp_error *err);
/* What stands for path in messages. Interned. */
const char *file_text_name(const char *path);
/* Also true of most faulty JDL, so that its errors make sense. */
bool file_text_is_jdl(const char *text);

#endif
