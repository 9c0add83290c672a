/* A loop's life, which is its thread's. */
#include "runtime/loop.h"

#include "runtime/frames.h"
#include "runtime/hooks.h"
#include "runtime/waiting.h"

enum { FIRST_SCRATCH_SIZE = 128 };

void (*coax__on_new_loop)(void);

struct coax__loop *coax__create_loop(void) {
    COAX__NOTE_BLOCK("loop", sizeof(struct coax__loop));
    COAX__NOTE_BLOCK("scratch", 2 * FIRST_SCRATCH_SIZE); /* growing takes twice the need */
    struct coax__loop *loop = coax__allocate(sizeof *loop, _Alignof(struct coax__loop));
    __builtin_memset(loop, 0, offsetof(struct coax__loop, timers.slots));
    loop->ready.tail = &loop->ready.head;
    if (COAX__HAS_THREADS) loop->ready.loop = loop;
    loop->bounce_tail = &loop->bounced;
    if (COAX__HAS_IO) loop->steps_per_look = 1;
    if (COAX__HAS_DIAGNOSTICS) {
        coax__list_init(&loop->roots);
        coax__list_init(&loop->unheeding);
    }
    if (COAX__HAS_POOL) coax__init_pool(loop);
    coax__grow_scratch(&loop->cx, FIRST_SCRATCH_SIZE);
    coax__thread_loop = loop;
    if (!COAX__HAS_THREADS) return loop;
    coax__watch_thread_exit();
    if (COAX__CAN_DEBUG && coax__on_loop_start) coax__on_loop_start(loop);
    void (*hook)(void) = __atomic_load_n(&coax__on_new_loop, __ATOMIC_RELAXED);
    if (hook) hook();
    return loop;
}

int coax__open_doorbell(struct coax__loop *loop) {
    if (loop->has_doorbell) return 0;
    int error = coax__doorbell_open(&loop->doorbell);
    loop->has_doorbell = !error;
    return error;
}

void coax__close_driver(struct coax__loop *loop) {
    if (loop->driver) loop->driver->close(loop->driver);
    loop->driver = NULL;
}

void coax__renew_loop(struct coax__loop *loop) {
    /* The old driver is not closed, since the parent shares its descriptors. */
    if (loop->driver) loop->inherited_driver = loop->driver;
    loop->driver = NULL;
    loop->host = NULL;
    loop->cx.ringers = 0;
    if (!loop->has_doorbell) return;
    coax__doorbell_close(&loop->doorbell);
    loop->has_doorbell = coax__doorbell_open(&loop->doorbell) == 0;
}

void coax__end_loop(struct coax__loop *loop) {
    if (COAX__CAN_DEBUG && coax__on_loop_end) coax__on_loop_end(loop);
    coax__close_driver(loop);
    /* Tasks that the thread abandoned can still be woken, so their loop has to stay. */
    if (loop->cx.scope || loop->host || loop->hand_stepped || loop->detached.children) return;

    while (__atomic_load_n(&loop->cx.ringers, __ATOMIC_ACQUIRE)) coax__relax();
    coax__note_acquire(&loop->cx.ringers);
    if (loop->idler) loop->idler->close(loop->idler);
    if (loop->has_doorbell) coax__doorbell_close(&loop->doorbell);
    coax__bequeath_wake_slots(loop);
    coax__destroy_pool(loop);
    coax__free_scratch(&loop->cx);
    coax__release(loop, sizeof *loop);
    coax__thread_loop = NULL;
}
