#include "io/exit.h"

#include "io/driver.h"

#include <time.h>
#include <unistd.h>

/* A loop that is stuck in a computation or a blocking call is given up on after this. */
#define ANSWER_NS (500 * COAX_MILLISECOND)

/* A pause that took longer was a stall of the process, in which the others could not run either. */
#define STALL_NS (20 * COAX_MILLISECOND)

static coax__link duties = {&duties, &duties};
static int unanswered, unfinished; /* atomic; they order nothing but the exit itself */

static void flush(struct coax__message *request) {
    if (COAX__CONTAINER(request, struct coax__exit_duty, request)->may_be_stuck)
        __atomic_fetch_sub(&unanswered, 1, __ATOMIC_RELAXED);
    if (coax__this_io()) coax__finish_sending();
    __atomic_fetch_sub(&unfinished, 1, __ATOMIC_RELAXED);
}

void coax__flush_at_exit(struct coax__exit_duty *duty, int process_id) {
    *duty = (struct coax__exit_duty){
        .request.deliver = flush, .loop = coax__thread_loop, .process_id = process_id};
    coax__lock_shared();
    coax__list_append(&duties, &duty->link);
    coax__unlock_shared();
}

void coax__forget_at_exit(struct coax__exit_duty *duty) {
    coax__lock_shared();
    coax__list_remove(&duty->link);
    coax__unlock_shared();
    coax__deliver_messages(duty->loop); /* the request may be among them */
}

static void ask_running_loops(void) {
    coax__lock_shared();
    for (coax__link *link = duties.next; link != &duties; link = link->next) {
        struct coax__exit_duty *duty = (struct coax__exit_duty *)link;
        if (duty->process_id != getpid() || duty->loop == coax__thread_loop ||
            !__atomic_load_n(&duty->loop->has_roots, __ATOMIC_RELAXED))
            continue;
        /* One that sleeps will answer, however long a busy machine keeps it from running. */
        duty->may_be_stuck = !__atomic_load_n(&duty->loop->cx.asleep, __ATOMIC_RELAXED);
        __atomic_fetch_add(&unanswered, duty->may_be_stuck, __ATOMIC_RELAXED);
        __atomic_fetch_add(&unfinished, 1, __ATOMIC_RELAXED);
        coax__send(duty->loop, &duty->request);
    }
    coax__unlock_shared();
}

__attribute__((destructor)) static void flush_other_loops(void) {
    ask_running_loops();
    for (int64_t waited = 0, last = coax_now();;) {
        int waiting = __atomic_load_n(&unfinished, __ATOMIC_RELAXED);
        int64_t now = coax_now();
        waited += now - last < STALL_NS ? now - last : STALL_NS;
        last = now;
        if (waited > ANSWER_NS) waiting -= __atomic_load_n(&unanswered, __ATOMIC_RELAXED);
        if (waiting <= 0 || waited > ANSWER_NS + COAX__CLOSE_TIMEOUT_NS) return;
        nanosleep(&(struct timespec){.tv_nsec = 100 * COAX_MICROSECOND}, NULL);
    }
}
