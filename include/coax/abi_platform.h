/* What translated code does differently with and without an operating system. Part of abi.h. */
#ifndef COAX_ABI_PLATFORM_H
#define COAX_ABI_PLATFORM_H

#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)

#define COAX__INLINE static __inline__ __attribute__((__always_inline__, __unused__))
#define COAX__OUT_OF_LINE __attribute__((__noinline__)) /* to keep its caller quick */
#define COAX__NOTE_BLOCK(name, size) ((void)0)

enum {
    COAX__HAS_POOL = 1,      /* else each block comes from coax__allocate, at its exact size */
    COAX__FAVOURS_SPEED = 1, /* else paths that only save time are left out */
    COAX__SIZE_CLASSES = 44,
    COAX__CACHE_LINE = 64
};

#else

#define COAX__BARE_METAL
#define COAX__INLINE static __inline__ __attribute__((__unused__))
#define COAX__OUT_OF_LINE

#ifdef __FILE_NAME__ /* from gcc 12; a whole path may not be fit for an asm */
#define COAX__FILE_NAME __FILE_NAME__
#else
#define COAX__FILE_NAME "?"
#endif

/* On seeing this name, coaxcc keeps the facts for --report-frames in the object file. */
enum { coax__record_this_file };

/* Tells --report-frames of memory that plain code takes, in a section that linkers drop. */
#define COAX__NOTE_BLOCK(name, size)                                                               \
    __extension__({                                                                                \
        __asm__ volatile(                                                                          \
            ".pushsection .coax_facts, \"e\"; .ascii \"coax-fact 1000%= block coax_ " name         \
            " %0 0 %1 " COAX__FILE_NAME "\"; .popsection"                                          \
            :                                                                                      \
            : "i"(size), "i"(__LINE__));                                                           \
    })

enum { COAX__HAS_POOL = 0, COAX__FAVOURS_SPEED = 0, COAX__SIZE_CLASSES = 1, COAX__CACHE_LINE = 8 };

#endif

COAX__INLINE uintptr_t coax__stack_pointer(void) {
    /* The portable builtin costs every caller a frame pointer. */
    uintptr_t pointer;
#if defined(__x86_64__) && !defined(__ILP32__)
    __asm__("{mov %%rsp, %0|mov %0, rsp}" : "=r"(pointer));
#elif defined(__arm__)
    __asm__("mov %0, sp" : "=r"(pointer));
#else
    pointer = (uintptr_t)__builtin_frame_address(0);
#endif
    return pointer;
}

#endif
