/* The pool's fast paths. Part of abi.h. */
#ifndef COAX_ABI_POOL_H
#define COAX_ABI_POOL_H

void *coax__refill(coax__context *cx, unsigned size_class);
void *coax__take_large(coax__context *cx, size_t size, size_t alignment);
void coax__give_unpooled(coax__context *cx, void *block, unsigned size_class);
void *coax__allocate(size_t size, size_t alignment);
void coax__release(void *block, size_t size);

/* Steps of 8 bytes up to 128, then four classes to each doubling. A class's size is a multiple of
 * every power of two that divides a size in it, which is what aligns the blocks. */
COAX__INLINE unsigned coax__size_class(size_t size) {
    size_t last;
    unsigned top_bit;
    if (!COAX__HAS_POOL) return (unsigned)((size + 7) >> 3);
    last = size ? size - 1 : 0;
    if (__builtin_expect(last < COAX__EXACT_SIZE_MAX, 1)) return (unsigned)(last >> 3);
    top_bit = 63U - (unsigned)__builtin_clzll(last);
    return 16U + (top_bit - 7U) * 4U + (unsigned)(last >> (top_bit - 2U) & 3U);
}

COAX__INLINE size_t coax__class_size(unsigned size_class) {
    if (!COAX__HAS_POOL) return (size_t)size_class * 8;
    if (size_class < 16) return (size_t)(size_class + 1) * 8;
    return (size_t)(5 + size_class % 4) << (size_class / 4 + 1);
}

COAX__INLINE void *coax__take_class(coax__context *cx, unsigned size_class) {
    void *block = cx->free_blocks[size_class];
    if (COAX__UNLIKELY(!block)) return coax__refill(cx, size_class);
    __builtin_memcpy(&cx->free_blocks[size_class], block, sizeof block);
    return block;
}

/* Unless cx->unpooled. */
COAX__INLINE void coax__give_to_pool(coax__context *cx, void *block, unsigned size_class) {
    __builtin_memcpy(block, &cx->free_blocks[size_class], sizeof block);
    cx->free_blocks[size_class] = block;
}

COAX__INLINE void coax__give_class(coax__context *cx, void *block, unsigned size_class) {
    if (COAX__UNLIKELY(cx->unpooled)) coax__give_unpooled(cx, block, size_class);
    else coax__give_to_pool(cx, block, size_class);
}

/* Over-aligning a variable does not change its sizeof. */
COAX__INLINE size_t coax__padded(size_t size, size_t alignment) {
    return size ? (size + alignment - 1) & ~(alignment - 1) : alignment;
}

COAX__INLINE int coax__is_pooled(size_t padded_size, size_t alignment) {
    return COAX__HAS_POOL && padded_size <= COAX__POOLED_SIZE_MAX &&
           alignment <= COAX__POOLED_ALIGNMENT_MAX;
}

COAX__INLINE void *coax__take_unpooled(coax__context *cx, size_t size, size_t alignment) {
    return COAX__HAS_POOL ? coax__take_large(cx, size, alignment) : coax__allocate(size, alignment);
}

/* Never NULL: the out-of-memory handler deals with failure. */
COAX__INLINE void *coax__take(coax__context *cx, size_t size, size_t alignment) {
    size = coax__padded(size, alignment);
    if (!coax__is_pooled(size, alignment)) return coax__take_unpooled(cx, size, alignment);
    return coax__take_class(cx, coax__size_class(size));
}

COAX__INLINE void coax__give(coax__context *cx, void *block, size_t size, size_t alignment) {
    size = coax__padded(size, alignment);
    if (coax__is_pooled(size, alignment)) coax__give_class(cx, block, coax__size_class(size));
    else coax__release(block, size);
}

/* The same as calls, which compile faster. */
__attribute__((__malloc__, __alloc_size__(2))) void *
coax__take_object(coax__context *cx, size_t size, size_t alignment);
void coax__give_object(coax__context *cx, void *block, size_t size, size_t alignment);

/* Storage that is taken at its first use, for an object whose definition may be jumped over or run
 * more than once within its lifetime. A block of code has one table of them, NULL until needed, so
 * its frames hold one pointer however many there are. */
typedef struct coax__slot {
    void *block;
    size_t size, alignment;
} coax__slot;

coax__slot *coax__fill_slot(coax__context *cx, coax__slot *table, size_t count, size_t index,
                            size_t size, size_t alignment);
void coax__free_slots(coax__context *cx, coax__slot *table, size_t count);

COAX__INLINE void *coax__in_slot(coax__context *cx, coax__slot **table, size_t count, size_t index,
                                 size_t size, size_t alignment) {
    if (!*table || !(*table)[index].block)
        *table = coax__fill_slot(cx, *table, count, index, size, alignment);
    return (*table)[index].block;
}

#endif
