/* Threads are those of winpthreads, which also ends the loops of threads that it did not start. */
#include "doorbell.h"
#include "platform/threads.h"

#include <coax/threads.h>

#include <pthread.h>

static SRWLOCK shared_lock = SRWLOCK_INIT;

void coax__lock_shared(void) { AcquireSRWLockExclusive(&shared_lock); }

void coax__unlock_shared(void) { ReleaseSRWLockExclusive(&shared_lock); }

int coax__start_thread(void *(*run)(void *data), void *data, const char *name) {
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, data);
    if (error) return -error;
    pthread_setname_np(thread, name);
    pthread_detach(thread);
    return 0;
}

int coax_usable_cores(void) {
    DWORD_PTR own;
    DWORD_PTR all;
    /* The mask covers one group of processors, and says something only if it leaves some out. */
    if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own != all)
        return __builtin_popcountll(own);
    return (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void coax__enable_remote_fence(void) {}

bool coax__remote_fence(void) {
    FlushProcessWriteBuffers();
    return true;
}

int coax__doorbell_open(struct coax__doorbell *doorbell) {
    doorbell->descriptor = HandleToLong(CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 1));
    return doorbell->descriptor ? 0 : -ENOMEM;
}

void coax__doorbell_close(struct coax__doorbell *doorbell) { CloseHandle(coax__port_of(doorbell)); }

void coax__doorbell_ring(struct coax__doorbell *doorbell) {
    PostQueuedCompletionStatus(coax__port_of(doorbell), 0, 0, NULL);
}

void coax__doorbell_wait(struct coax__doorbell *doorbell, int64_t deadline) {
    int64_t left = deadline == COAX_NEVER ? deadline : deadline - coax_now();
    if (left <= 0) return;
    GetQueuedCompletionStatus(coax__port_of(doorbell), &(DWORD){0}, &(ULONG_PTR){0},
                              &(OVERLAPPED *){NULL}, coax__to_milliseconds(left));
}
