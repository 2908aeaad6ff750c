/* wrap.h - stands in for a function, wherever another file of the harness's program calls it.
 *
 * local.mk hands the linker a --wrap for each, and keeps libFuzzer's own calls out of it. */
#ifndef XP_FUZZ_WRAP_H
#define XP_FUZZ_WRAP_H

/* The parameters and the body follow, and the body may call real_NAME(). */
#define WRAP(type, name)                                                                           \
    extern __typeof__(name) real_##name __asm__("__real_" #name);                                  \
    __typeof__(name) wrapped_##name __asm__("__wrap_" #name);                                      \
    type wrapped_##name

#endif
