/* folders.h - the folders in a pool's directory, and who may enter each. */
#ifndef XP_WIRE_FOLDERS_H
#define XP_WIRE_FOLDERS_H

#include "wire/trust.h"

int folders_make(const char *pool_dir, const struct trust *trust, struct xp_error *err);

#endif
