/* coax_copy. */
#include "io/stream/stream.h"

/* Returns -ENODATA at the end of the input, or another error. */
static co_async int copy_all(coax_stream *to, coax_stream *from, int64_t *total) {
    co_try co_await coax__checkpoint(&from->handle);
    while (!to->handle.closed) {
        coax_view bytes = coax__view_of(from->input);
        if (!bytes.size) {
            co_try co_await coax__fill(from);
            continue;
        }
        co_try co_await coax_write(to, bytes.data, bytes.size);
        coax_consume(from, bytes.size);
        *total += (int64_t)bytes.size;
    }
    return -EBADF;
}

static void unlist(coax_stream *to, const struct coax__copy *copy) {
    struct coax__copy **place = &to->extra->copies;
    while (*place != copy) place = &(*place)->next;
    *place = copy->next;
}

co_async int64_t coax_copy(coax_stream *to, coax_stream *from) {
    co_try coax__begin_read(from);
    co_defer coax__end_read(from);
    coax__add_user(&to->handle);
    co_defer coax__leave_stream(to);
    struct coax__copy copy = {coax__lasting_extra(to)->copies, from};
    to->extra->copies = &copy;
    co_defer unlist(to, &copy);
    int64_t total = 0;
    int end = co_await copy_all(to, from, &total);
    if (to->handle.closed || from->handle.closed) return -EBADF;
    return end == -ENODATA ? total : end;
}
