/* What happens when memory cannot be had. */
#include "platform/platform.h"
#include "runtime/pool.h"
#include "runtime/report.h"

#include <coax/memory.h>

#include <inttypes.h>

static coax_memory_handler *own_handler;

void coax_set_memory_handler(coax_memory_handler *handler) { own_handler = handler; }

void coax__out_of_memory(size_t size) {
    if (own_handler) {
        own_handler(size);
        return;
    }
    coax__log("coax: out of memory: cannot allocate %" PRIuPTR " bytes", (uintptr_t)size);
    if (COAX__HAS_DIAGNOSTICS) coax__log_trace();
    coax__abort();
}
