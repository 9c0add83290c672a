#include "common/system.h"

#include <errno.h>
#include <jansson.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

int prepare_process(void) {
    if (sodium_init() < 0) return -EIO;
    json_set_alloc_funcs(allocate, free);
    json_object_seed(0);
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors)) return -errno;
    descriptors.rlim_cur = descriptors.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &descriptors) ? -errno : 0;
}

size_t descriptor_limit(void) {
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return descriptors.rlim_cur;
}

void *allocate(size_t size) {
    void *block = malloc(size ? size : 1);
    if (block) return block;
    fputs("out of memory\n", stderr);
    abort();
}

int64_t wall_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int parse_count(const char *text, int max) {
    char *end;
    long count = strtol(text, &end, 10);
    return *end || count < 1 || count > max ? -EINVAL : (int)count;
}
