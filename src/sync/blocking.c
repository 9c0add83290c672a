/* Sending and receiving on a plain thread, which runs its own loop while it has to wait. */
#include "runtime/loop.h"
#include "sync/channel.h"

static bool is_in_task(void) { return coax__thread_loop && coax__thread_loop->cx.scope; }

/* Nobody can use a thread's own channel while the thread waits. */
static int without_partner(int result) { return result == -EAGAIN ? -EDEADLK : result; }

int coax__send_blocking(coax__channel *channel, const void *item, size_t size) {
    if (is_in_task()) return -EDEADLK;
    if (!coax__is_shared(channel)) return without_partner(coax__try_put(channel, item));
    int result = channel->shared->put_soon(channel, item);
    if (result != -EAGAIN) return result;
    void *content = (void *)item;
    if (size <= sizeof content) __builtin_memcpy(&content, item, size);
    co_try coax_run(co_task(result = coax__put(channel, content)));
    return result;
}

int coax__receive_blocking(coax__channel *channel, void *out) {
    if (is_in_task()) return -EDEADLK;
    if (!coax__is_shared(channel)) return without_partner(coax__try_get(channel, out));
    int result = channel->shared->get_soon(channel, out);
    if (result != -EAGAIN) return result;
    co_try coax_run(co_task(result = coax__get(channel, out)));
    return result;
}
