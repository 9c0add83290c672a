#include "runtime/waiting.h"

void coax__refuel_and_yield(coax__context *cx) {
    cx->fuel = COAX__FUEL;
    coax__give_up_turn(cx, COAX__AFTER_NEWS);
}
