/* swapcontext() makes a system call, so a context only starts a fiber. */
#include "simulation/os/fiber.h"

#include <glib.h>
#include <setjmp.h>
#include <stdnoreturn.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define BEGIN_SWITCH __sanitizer_start_switch_fiber
#define END_SWITCH __sanitizer_finish_switch_fiber
#define WIPE_STACK __asan_unpoison_memory_region
#else
#define BEGIN_SWITCH(saved, bottom, size) ((void)(saved))
#define END_SWITCH(saved, bottom, size) ((void)(saved))
#define WIPE_STACK(bottom, size)
#endif

/* By its own name, since the fortified one would refuse to change stacks. */
noreturn void jump(jmp_buf place, int value) __asm__("_longjmp");

enum { STACK_SIZE = 1 << 20 };

struct fiber {
    void (*body)(void);
    void *stack;
    bool has_begun;
    jmp_buf place;
};

static struct {
    jmp_buf place;
    const void *stack;
    size_t stack_size;
} outside;
static struct fiber *starting;
static GQueue spares; /* whose stacks have their pages already */

struct fiber *fiber_new(void (*body)(void))
{
    struct fiber *fiber = g_queue_pop_head(&spares);

    if (!fiber) {
        fiber = g_new(struct fiber, 1);
        fiber->stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
        if (fiber->stack == MAP_FAILED)
            g_error("no memory for a stack");
    }
    fiber->body = body;
    fiber->has_begun = false;
    return fiber;
}

void fiber_free(struct fiber *fiber)
{
    WIPE_STACK(fiber->stack, STACK_SIZE);
    g_queue_push_head(&spares, fiber);
}

static void begin(void)
{
    END_SWITCH(NULL, &outside.stack, &outside.stack_size);
    starting->body();
}

static void start(struct fiber *fiber)
{
    static ucontext_t context; /* since this frame is never left in order */

    getcontext(&context);
    context.uc_stack = (stack_t){ .ss_sp = fiber->stack, .ss_size = STACK_SIZE };
    context.uc_link = NULL;
    makecontext(&context, begin, 0);
    fiber->has_begun = true;
    starting = fiber;
    setcontext(&context);
}

void fiber_resume(struct fiber *fiber)
{
    void *saved = NULL;

    if (_setjmp(outside.place) != 0) {
        END_SWITCH(saved, NULL, NULL);
        return;
    }
    BEGIN_SWITCH(&saved, fiber->stack, STACK_SIZE);
    if (fiber->has_begun)
        jump(fiber->place, 1);
    start(fiber);
}

void fiber_yield(struct fiber *fiber)
{
    void *saved = NULL;

    if (_setjmp(fiber->place) != 0) {
        END_SWITCH(saved, NULL, NULL);
        return;
    }
    BEGIN_SWITCH(&saved, outside.stack, outside.stack_size);
    jump(outside.place, 1);
}
