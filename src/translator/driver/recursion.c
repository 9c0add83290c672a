/* A function may call whatever it names. Through a pointer, it may call any function whose address
 * is taken anywhere. */
#include "recursion.h"

#include <string.h>

struct search {
    const struct facts *facts;
    const struct fact *goal;
    bool *is_followed; /* for each fact */
};

static bool is_in(const struct fact *fact, const char *function) {
    return strcmp(fact->function, function) == 0;
}

static bool unit_defines(const struct facts *facts, size_t unit, const char *function) {
    for (size_t i = 0; i < facts->count; i++)
        if (facts->items[i].unit == unit && is_in(&facts->items[i], function)) return true;
    return false;
}

/* `function` is a name as `unit` sees it, or "-" for a pointer. */
static bool leads_to_goal(struct search *search, size_t unit, const char *function) {
    bool is_pointer = *function == '-';
    bool is_local = !is_pointer && unit_defines(search->facts, unit, function);
    for (size_t i = 0; i < search->facts->count; i++) {
        const struct fact *use = &search->facts->items[i];
        if (search->is_followed[i] || (is_local && use->unit != unit)) continue;
        if (!fact_is(use, is_pointer ? "address" : "call address")) continue;
        if (!is_pointer && !is_in(use, function)) continue;
        search->is_followed[i] = true;
        if (is_in(search->goal, use->name) &&
            (use->unit == search->goal->unit || !unit_defines(search->facts, use->unit, use->name)))
            return true;
        if (leads_to_goal(search, use->unit, use->name)) return true;
    }
    return false;
}

bool may_recur(const struct facts *facts, const struct fact *fact) {
    struct search search = {facts, fact, driver_allocate(facts->count * sizeof(bool))};
    return leads_to_goal(&search, fact->unit, fact->function);
}
