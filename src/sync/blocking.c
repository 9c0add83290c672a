/* Sending and receiving on a plain thread, which runs its own loop for as long as it has to wait.
 */
#include "runtime/loop.h"
#include "sync/channel.h"

static bool is_in_task(void) { return coax__thread_loop && coax__thread_loop->cx.scope; }

int coax__send_blocking(coax__channel *channel, const void *item, size_t size) {
    if (is_in_task()) return -EDEADLK;
    int result =
        channel->shared ? channel->shared->put_soon(channel, item) : coax__try_put(channel, item);
    if (result != -EAGAIN) return result;
    if (!coax__is_shared(channel)) return -EDEADLK;
    void *content = (void *)item;
    if (size <= sizeof content) __builtin_memcpy(&content, item, size);
    co_try coax_run(co_task(result = coax__put(channel, content)));
    return result;
}

int coax__receive_blocking(coax__channel *channel, void *out) {
    if (is_in_task()) return -EDEADLK;
    int result =
        channel->shared ? channel->shared->get_soon(channel, out) : coax__try_get(channel, out);
    if (result != -EAGAIN) return result;
    if (!coax__is_shared(channel)) return -EDEADLK;
    co_try coax_run(co_task(result = coax__get(channel, out)));
    return result;
}
