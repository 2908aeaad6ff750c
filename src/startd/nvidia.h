/* nvidia.h - learns of NVIDIA's GPUs from the driver's own command. No I/O. */
#ifndef XP_STARTD_NVIDIA_H
#define XP_STARTD_NVIDIA_H

#include <glib.h>

#define NVIDIA_PROGRAM "nvidia-smi"

/* For sh. */
extern const char nvidia_query[];

/* Reads a line of its output into `gpus`, an array of ads. `visible` is the CUDA_VISIBLE_DEVICES
 * that the pool itself was given, or NULL. */
void nvidia_read_line(GPtrArray *gpus, const char *line, const char *visible);

#endif
