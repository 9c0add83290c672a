/* Recursion among functions of any kind, from the facts about their calls. */
#ifndef COAX_DRIVER_RECURSION_H
#define COAX_DRIVER_RECURSION_H

#include "measure.h"

/* Whether the function that `fact` is about may be called again before it returns. */
bool may_recur(const struct facts *facts, const struct fact *fact);

#endif
