/* VirtualAlloc's granularity is a span's size, so each span is an allocation of its own. */
#include "platform/threads.h"

#include <malloc.h>
#include <windows.h>

_Static_assert(COAX__SPAN_SIZE == 64 * 1024, "VirtualAlloc gives no other alignment");

void *coax__system_allocate(size_t size, size_t alignment) {
    return _aligned_malloc(size, alignment);
}

void coax__system_release(void *block) { _aligned_free(block); }

void *coax__map_span(void) {
    return VirtualAlloc(NULL, COAX__SPAN_SIZE, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void coax__unmap_span(void *span) { VirtualFree(span, 0, MEM_RELEASE); }

void *coax__reserve(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void coax__unreserve(void *start, size_t size) {
    (void)size;
    VirtualFree(start, 0, MEM_RELEASE);
}

bool coax__memory_is_watched(void) { return false; }
