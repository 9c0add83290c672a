/* OpenSSL's way to and from the stream below. */
#include "session.h"

#include <pthread.h>
#include <string.h>

static int read_input(BIO *bio, char *buffer, size_t capacity, size_t *size) {
    coax_view *input = &((struct coax__tls *)BIO_get_data(bio))->input;
    *size = input->size < capacity ? input->size : capacity;
    if (!*size) {
        BIO_set_retry_read(bio);
        return 0;
    }
    memcpy(buffer, input->data, *size);
    *input = (coax_view){input->data + *size, input->size - *size};
    return 1;
}

/* A failure breaks the write side below, and the flush that follows reports it. OpenSSL is not
 * told, since it would then refuse to read what has already arrived. */
static int write_output(BIO *bio, const char *bytes, size_t size, size_t *written) {
    coax_send(((struct coax__tls *)BIO_get_data(bio))->below, bytes, size);
    *written = size;
    return 1;
}

static long control(BIO *bio, int command, long number, void *pointer) {
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static BIO_METHOD *method;

static void make_method(void) {
    method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "coax_stream");
    if (!method) return;
    BIO_meth_set_read_ex(method, read_input);
    BIO_meth_set_write_ex(method, write_output);
    BIO_meth_set_ctrl(method, control);
}

BIO *coax__tls_new_bio(struct coax__tls *self) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_method);
    BIO *bio = method ? BIO_new(method) : NULL;
    if (bio) BIO_set_data(bio, self);
    return bio;
}
