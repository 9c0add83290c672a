/* Storage for the locals of translated functions. */
#include <coax/abi.h>

void *coax__take_object(coax__context *cx, size_t size, size_t alignment) {
    return coax__take(cx, size, alignment);
}

void coax__give_object(coax__context *cx, void *block, size_t size, size_t alignment) {
    coax__give(cx, block, size, alignment);
}

coax__slot *coax__fill_slot(coax__context *cx, coax__slot *table, size_t count, size_t index,
                            size_t size, size_t alignment) {
    if (!table) {
        table = coax__take_object(cx, count * sizeof *table, _Alignof(coax__slot));
        for (size_t i = 0; i < count; i++) table[i].block = NULL;
    }
    table[index] = (coax__slot){coax__take_object(cx, size, alignment), size, alignment};
    return table;
}

void coax__free_slots(coax__context *cx, coax__slot *table, size_t count) {
    if (!table) return;
    for (size_t i = 0; i < count; i++)
        if (table[i].block)
            coax__give_object(cx, table[i].block, table[i].size, table[i].alignment);
    coax__give_object(cx, table, count * sizeof *table, _Alignof(coax__slot));
}
