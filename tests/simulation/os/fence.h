/* fence.h - keeps a seed's process from acting on the real system, where a stand-in is missing. */
#ifndef XP_SIMULATION_OS_FENCE_H
#define XP_SIMULATION_OS_FENCE_H

/* From now on such a system call fails the seed, if the kernel has seccomp filters. */
void fence_raise(void);

#endif
