/* The one place that knows which back ends there are. */
#include "backend/backend.h"
#include "runtime/loop.h"

#include <stdlib.h>
#include <string.h>

/* NULL unless the program is linked with it. */
#pragma weak coax__open_libuv

/* Fastest first. */
static const struct {
    const char *name;
    coax__backend_opener *open;
} backends[] = {
#ifdef COAX__HAS_URING
    {"io_uring", coax__open_uring},
#endif
    {"epoll", coax__open_epoll},
    {"libuv", coax__open_libuv},
};

bool coax__is_under_valgrind(void) {
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "vgpreload_core");
}

int coax__open_backend(struct coax__backend **out, struct coax__doorbell *doorbell) {
    const char *wanted = getenv("COAX_BACKEND");
    /* Valgrind 3.19 holds up signals and other threads while one sleeps in io_uring. */
    if (!(wanted && *wanted) && coax__is_under_valgrind()) wanted = "epoll";
    bool is_named = wanted && *wanted;
    int error = -ENOTSUP;
    for (size_t i = 0; error && i < sizeof backends / sizeof *backends; i++) {
        if (is_named && strcmp(wanted, backends[i].name) != 0) continue;
        /* Its completions would interrupt the host's own system calls. */
        if (!is_named && coax__thread_loop->host && strcmp(backends[i].name, "io_uring") == 0)
            continue;
        if (!backends[i].open) {
            if (!is_named) continue;
            coax__log("coax: COAX_BACKEND=%s needs a program that is linked with -lcoax-%s", wanted,
                      wanted);
            return error;
        }
        error = backends[i].open(out, doorbell);
        if (!error) (*out)->name = backends[i].name;
    }
    if (error && is_named)
        coax__log("coax: COAX_BACKEND=%s cannot start: %s", wanted,
                  error == -ENOTSUP ? "this build has no such back end" : coax_strerror(error));
    return error;
}
