/* Waiting until the other threads are idle. A fork needs that under a sanitizer, whose allocator
 * stays locked in the child if another thread was inside it. */
#ifndef COAX_TESTS_THREAD_OTHERS_ASLEEP_H
#define COAX_TESTS_THREAD_OTHERS_ASLEEP_H

#include "check.h"

#include <glob.h>
#include <stdbool.h>
#include <unistd.h>

static inline bool is_awake(const char *stat_path) {
    char line[200] = "";
    FILE *file = fopen(stat_path, "r");
    if (!file) return false;
    bool has_ended = !fgets(line, sizeof line, file);
    CHECK_EQ(0, fclose(file));
    return !has_ended && !strstr(line, ") S ");
}

static inline int count_awake_threads(void) {
    glob_t threads;
    CHECK_EQ(0, glob("/proc/self/task/*/stat", 0, NULL, &threads));
    int count = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) count += is_awake(threads.gl_pathv[i]);
    globfree(&threads);
    return count;
}

/* Looks several times, since one thread may wake another behind the look. */
static inline void wait_until_other_threads_sleep(void) {
    for (int quiet_looks = 0; quiet_looks < 3; usleep(1000))
        quiet_looks = count_awake_threads() > 1 ? 0 : quiet_looks + 1;
}

#endif
