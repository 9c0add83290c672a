/* Each direction keeps a waker for its handler. That is two words, so the handler's interrupt is
 * off while it is stored. It never needs clearing, since a stale waker does nothing. */
#include "uart.h"

#include "board.h"

enum { RING_SIZE = 32 };

static volatile struct {
    const char *next, *end;
    coax_waker waker;
} sending;

static volatile struct {
    unsigned char ring[RING_SIZE];
    unsigned added, taken;
    coax_waker waker;
} receiving;

void uart_transmit_handler(void) {
    UART->interrupts = UART_TRANSMIT;
    if (UART->state & UART_TRANSMIT) return;
    if (sending.next != sending.end) UART->data = (unsigned char)*sending.next++;
    else coax_wake(sending.waker, 0);
}

struct text {
    const char *bytes;
    size_t size;
};

static int start_sending(void *data, coax_waker waker) {
    const struct text *text = data;
    DISABLE_INTERRUPTS = UART_TRANSMIT_INTERRUPT;
    sending.next = text->bytes;
    sending.end = text->bytes + text->size;
    sending.waker = waker;
    ENABLE_INTERRUPTS = UART_TRANSMIT_INTERRUPT;
    RAISE_INTERRUPTS = UART_TRANSMIT_INTERRUPT;
    return COAX_PENDING;
}

co_async int uart_write(const char *bytes, size_t size) {
    static coax_mutex turn;
    co_try co_await coax_mutex_lock(&turn);
    co_defer coax_mutex_unlock(&turn);
    return co_await coax_await(start_sending, NULL, &(struct text){bytes, size});
}

/* A byte that the ring has no room for stays in the UART, until a reader raises this again. */
void uart_receive_handler(void) {
    UART->interrupts = UART_RECEIVE;
    while (UART->state & UART_RECEIVE && receiving.added - receiving.taken < RING_SIZE)
        receiving.ring[receiving.added++ % RING_SIZE] = (unsigned char)UART->data;
    if (receiving.added != receiving.taken) coax_wake(receiving.waker, 0);
}

static int start_receiving(void *data, coax_waker waker) {
    (void)data;
    if (receiving.added != receiving.taken) return 0;
    DISABLE_INTERRUPTS = UART_RECEIVE_INTERRUPT;
    receiving.waker = waker;
    ENABLE_INTERRUPTS = UART_RECEIVE_INTERRUPT;
    RAISE_INTERRUPTS = UART_RECEIVE_INTERRUPT; /* for a byte that came before the waker */
    return COAX_PENDING;
}

static void stop_receiving(void *data, coax_waker waker, int error) {
    (void)data;
    coax_wake(waker, error);
}

co_async int uart_read(void) {
    co_try co_await coax_await(start_receiving, stop_receiving, NULL);
    int byte = receiving.ring[receiving.taken % RING_SIZE];
    receiving.taken++;
    return byte;
}
