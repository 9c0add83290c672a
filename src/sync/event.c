#include "sync/owner.h"

#include <coax/sync.h>

#include <stdbool.h>

void coax_event_set(coax_event *event) {
    coax__check_owner(&event->owner, "an event");
    event->is_set = true;
    coax_wake_all(&event->waiters, 0);
}

void coax_event_clear(coax_event *event) {
    coax__check_owner(&event->owner, "an event");
    event->is_set = false;
}
