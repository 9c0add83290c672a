/* libcurl says by callback which sockets and what time to wait for, and a task waits for each. A
 * transfer is a coax_await, woken when libcurl reports it done. */
#include "web.h"

#include <errno.h>
#include <stdlib.h>

/* Transfers */

struct transfer {
    struct web *web;
    CURL *easy;
    coax_waker waker;
};

static int start_transfer(void *data, coax_waker waker) {
    struct transfer *transfer = data;
    transfer->waker = waker;
    curl_easy_setopt(transfer->easy, CURLOPT_PRIVATE, transfer);
    CURLMcode code = curl_multi_add_handle(transfer->web->multi, transfer->easy);
    return code == CURLM_OK ? COAX_PENDING : CURLE_FAILED_INIT;
}

/* Also the cancel function. libcurl has let go before the task can go on. */
static void end_transfer(void *data, coax_waker waker, int result) {
    struct transfer *transfer = data;
    curl_multi_remove_handle(transfer->web->multi, transfer->easy);
    coax_wake(waker, result);
}

co_async int web_perform(struct web *web, CURL *easy) {
    struct transfer transfer = {.web = web, .easy = easy};
    return co_await coax_await(start_transfer, end_transfer, &transfer);
}

static void tell_curl(struct web *web, curl_socket_t descriptor, int events) {
    int count;
    curl_multi_socket_action(web->multi, descriptor, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(web->multi, &count));) {
        if (message->msg != CURLMSG_DONE) continue;
        struct transfer *transfer;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        end_transfer(transfer, transfer->waker, (int)message->data.result);
    }
}

/* Sockets */

/* One wish of libcurl's. It is its task's to free. */
struct interest {
    coax_watch *watch; /* NULL once the wish is withdrawn */
    curl_socket_t descriptor;
    int events;
};

static void withdraw(struct web *web, struct interest *interest) {
    if (!interest || !interest->watch) return;
    coax_watch_close(interest->watch);
    interest->watch = NULL;
    curl_multi_assign(web->multi, interest->descriptor, NULL);
}

static int to_curl_events(int ready) {
    if (ready < 0) return CURL_CSELECT_ERR;
    return (ready & COAX_READABLE ? CURL_CSELECT_IN : 0) |
           (ready & COAX_WRITABLE ? CURL_CSELECT_OUT : 0);
}

static co_async void watch_socket(struct web *web, struct interest *interest) {
    while (interest->watch && !coax_cancelled()) {
        int ready = co_await coax_watch_wait(interest->watch, interest->events);
        if (interest->watch) tell_curl(web, interest->descriptor, to_curl_events(ready));
    }
    withdraw(web, interest);
    free(interest);
}

static int on_socket(CURL *easy, curl_socket_t descriptor, int wish, void *data, void *earlier) {
    (void)easy;
    struct web *web = data;
    withdraw(web, earlier); /* at once, since libcurl may be about to close the socket */
    int events =
        (wish & CURL_POLL_IN ? COAX_READABLE : 0) | (wish & CURL_POLL_OUT ? COAX_WRITABLE : 0);
    if (!events) return 0;
    struct interest *interest = malloc(sizeof *interest);
    if (!interest || coax_watch_open(&interest->watch, descriptor) < 0) {
        free(interest);
        return -1;
    }
    interest->descriptor = descriptor;
    interest->events = events;
    curl_multi_assign(web->multi, descriptor, interest);
    coax_start(web->scope, co_task(watch_socket(web, interest)));
    return 0;
}

/* Time */

static co_async void watch_time(struct web *web) {
    while (!coax_cancelled()) {
        co_timeout (COAX_NEVER) {
            coax_set_deadline(co_this_scope, web->deadline);
            co_await coax_wait(&web->deadline_moved, NULL);
        } else {
            web->deadline = COAX_NEVER;
            tell_curl(web, CURL_SOCKET_TIMEOUT, 0);
        }
    }
}

static int on_timer(CURLM *multi, long ms, void *data) {
    (void)multi;
    struct web *web = data;
    web->deadline = ms < 0 ? COAX_NEVER : coax_now() + ms * COAX_MILLISECOND;
    coax_wake_all(&web->deadline_moved, 0);
    return 0;
}

int web_open(struct web *web, coax_scope *scope) {
    *web = (struct web){.multi = curl_multi_init(), .scope = scope, .deadline = COAX_NEVER};
    if (!web->multi) return -ENOMEM;
    curl_multi_setopt(web->multi, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(web->multi, CURLMOPT_SOCKETDATA, web);
    curl_multi_setopt(web->multi, CURLMOPT_TIMERFUNCTION, on_timer);
    curl_multi_setopt(web->multi, CURLMOPT_TIMERDATA, web);
    coax_start(scope, co_task(watch_time(web)));
    return 0;
}

void web_close(struct web *web) {
    /* The scope is gone, so no more tasks can start. */
    curl_multi_setopt(web->multi, CURLMOPT_SOCKETFUNCTION, (curl_socket_callback)NULL);
    curl_multi_cleanup(web->multi);
}
