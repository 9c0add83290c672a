/* Spans are cut from aligned regions of address space, which are kept for good. */
#define _GNU_SOURCE
#include "platform/threads.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    REGION_SIZE = 2 * 1024 * 1024, /* a huge page */
    SPANS_PER_REGION = REGION_SIZE / COAX__SPAN_SIZE,
    /* Huge pages save most page faults, but would be most of a small program's memory. */
    SMALL_PAGE_REGIONS = 8,
};

/* Listed apart from the spans, whose pages are gone. Has room for every span. */
static void **unused_spans;
static size_t unused_count, region_count;

void *coax__system_allocate(size_t size, size_t alignment) {
    void *block;
    return posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, size)
               ? NULL
               : block;
}

void coax__system_release(void *block) { free(block); }

static char *map_region(void) {
    char *mapped = mmap(NULL, (size_t)2 * REGION_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    size_t before = -(uintptr_t)mapped % REGION_SIZE;
    if (before) munmap(mapped, before);
    munmap(mapped + before + REGION_SIZE, REGION_SIZE - before);
    return mapped + before;
}

static bool add_region(void) {
    void **grown = realloc(unused_spans, (region_count + 1) * SPANS_PER_REGION * sizeof *grown);
    if (!grown) return false;
    unused_spans = grown;
    char *region = map_region();
    if (!region) return false;
    madvise(region, REGION_SIZE,
            region_count++ < SMALL_PAGE_REGIONS ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    for (size_t index = SPANS_PER_REGION; index--;)
        unused_spans[unused_count++] = region + index * COAX__SPAN_SIZE;
    return true;
}

void *coax__map_span(void) {
    int saved_errno = errno; /* a declaration that takes pool memory must not change it */
    coax__lock_shared();
    void *span = unused_count || add_region() ? unused_spans[--unused_count] : NULL;
    bool is_growing = region_count > 1;
    coax__unlock_shared();
#ifdef MADV_POPULATE_WRITE
    /* One call costs less than a fault for each page. It is only a hint. */
    if (span && is_growing) madvise(span, COAX__SPAN_SIZE, MADV_POPULATE_WRITE);
#endif
    errno = saved_errno;
    return span;
}

void coax__unmap_span(void *span) {
    /* Else the kernel would gather the region into a huge page again, holes included. */
    madvise((char *)span - (uintptr_t)span % REGION_SIZE, REGION_SIZE, MADV_NOHUGEPAGE);
    madvise(span, COAX__SPAN_SIZE, MADV_DONTNEED);
    coax__lock_shared();
    unused_spans[unused_count++] = span;
    coax__unlock_shared();
}

void *coax__reserve(size_t size) {
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return NULL;
    /* Most reservations never get past their first huge page's worth. */
    madvise(start, size, MADV_HUGEPAGE);
    madvise(start, size < REGION_SIZE ? size : REGION_SIZE, MADV_NOHUGEPAGE);
    return start;
}

void coax__unreserve(void *start, size_t size) { munmap(start, size); }

/* Part of LeakSanitizer, which ASan includes. */
extern void leak_check(void) __asm__("__lsan_do_leak_check") __attribute__((weak));

bool coax__memory_is_watched(void) {
    const char *preloaded = getenv("LD_PRELOAD");
    return leak_check || (preloaded && strstr(preloaded, "vgpreload_memcheck"));
}
