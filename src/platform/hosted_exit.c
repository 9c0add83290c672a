/* Telling a thread's loop of its thread's end, the process's exit, or a fork. */
#include "platform/platform.h"

#include <pthread.h>

_Thread_local struct coax__loop *coax__thread_loop;

static pthread_key_t exit_key;

static void on_thread_exit(void *loop) {
    /* Where gcc emulates thread-local variables, an earlier key has reset them by now. */
    coax__thread_loop = loop;
    coax__end_loop(loop);
}

/* A destructor, so that it comes after the program's own exit handlers. */
__attribute__((destructor)) static void on_process_exit(void) {
    if (coax__thread_loop) coax__close_driver(coax__thread_loop);
}

static void after_fork_in_child(void) {
    coax__unlock_shared();
    if (coax__thread_loop) coax__renew_loop(coax__thread_loop);
}

static void create_exit_key(void) {
    pthread_atfork(coax__lock_shared, coax__unlock_shared, after_fork_in_child);
    if (pthread_key_create(&exit_key, on_thread_exit) == 0) return;
    coax__log("coax: cannot create a thread-specific key");
    coax__abort();
}

void coax__watch_thread_exit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    pthread_setspecific(exit_key, coax__thread_loop);
}
