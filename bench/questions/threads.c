/* threads COUNT LAPS [STACK_BYTES]: the ring of ring.h, with a thread for each worker. */
#include "ring.h"

#include <pthread.h>
#include <semaphore.h>

static sem_t *turns, started, ended;
static u64 end_ns;

static void *work(void *own) {
    sem_t *turn = own;
    sem_t *next = turn + 1 < turns + count ? turn + 1 : turns;
    sem_post(&started);
    for (u64 lap = 0; lap < laps; lap++) {
        sem_wait(turn);
        if (++passes == count * laps) {
            end_ns = wall_ns();
            sem_post(&ended);
        }
        sem_post(next);
    }
    /* Ending a thread is no part of a switch, so they all stay until the process ends. */
    pause();
    return NULL;
}

static void check(int error, const char *call) {
    if (!error) return;
    fprintf(stderr, "%s: %s\n", call, strerror(error));
    exit(1);
}

int main(int argc, char **argv) {
    read_sizes(argc, argv);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (argc > 3)
        check(pthread_attr_setstacksize(&attributes, strtoull(argv[3], NULL, 10)), "stack size");
    sem_init(&started, 0, 0);
    sem_init(&ended, 0, 0);
    be_measured();
    u64 start = wall_ns();
    turns = calloc(count, sizeof *turns);
    if (!turns) abort();
    for (u64 i = 0; i < count; i++) {
        pthread_t thread;
        sem_init(&turns[i], 0, 0);
        check(pthread_create(&thread, &attributes, work, &turns[i]), "pthread_create");
    }
    for (u64 i = 0; i < count; i++) sem_wait(&started);
    u64 starting_ns = wall_ns() - start;
    be_measured();
    start = wall_ns();
    sem_post(&turns[0]);
    sem_wait(&ended);
    return report_ring(starting_ns, end_ns - start);
}
