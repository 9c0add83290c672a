/* Windows calls a console handler on a new thread. */
#include "translator/driver/interrupt.h"

#include "translator/driver/support.h"

#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <windows.h>

static SRWLOCK lock = SRWLOCK_INIT;
static struct leftovers leftovers;

struct leftovers *interrupt_hold(void) {
    AcquireSRWLockExclusive(&lock);
    return &leftovers;
}

void interrupt_release(void) { ReleaseSRWLockExclusive(&lock); }

/* It has no subfolders. */
static void remove_directory(const char *directory) {
    WIN32_FIND_DATAA entry;
    HANDLE search = FindFirstFileA(driver_format("%s/*", directory), &entry);
    if (search == INVALID_HANDLE_VALUE) return;
    do {
        DeleteFileA(driver_format("%s/%s", directory, entry.cFileName));
    } while (FindNextFileA(search, &entry));
    FindClose(search);
    RemoveDirectoryA(directory);
}

/* Keeps the lock, so that the other thread creates nothing more. */
static void clean_up(void) {
    interrupt_hold();
    for (size_t i = 0; i < CHILDREN_MAX; i++) {
        if (!leftovers.children[i]) continue;
        TerminateProcess((HANDLE)leftovers.children[i], CONTROL_C_EXIT);
        WaitForSingleObject((HANDLE)leftovers.children[i], INFINITE);
    }
    _fcloseall(); /* an open file cannot be removed */
    if (leftovers.unfinished_output && file_is_regular(leftovers.unfinished_output))
        remove(leftovers.unfinished_output);
    if (leftovers.directory) remove_directory(leftovers.directory);
}

static BOOL WINAPI on_console_event(DWORD event) {
    (void)event;
    clean_up();
    /* Ending in order would run clean_up again. */
    return TerminateProcess(GetCurrentProcess(), CONTROL_C_EXIT);
}

struct job {
    int (*work)(void *data);
    void *data;
};

static DWORD WINAPI run_job(void *data) {
    const struct job *job = data;
    exit(job->work(job->data));
}

void interrupt_supervise(int (*work)(void *data), void *data, size_t stack_size) {
    /* What passes through has the line endings that it needs. */
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    atexit(clean_up);
    SetConsoleCtrlHandler(on_console_event, TRUE);
    struct job job = {work, data};
    if (!CreateThread(NULL, stack_size, run_job, &job, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL))
        driver_fail("cannot start a thread: error %lu", GetLastError());
    for (;;) Sleep(INFINITE);
}
