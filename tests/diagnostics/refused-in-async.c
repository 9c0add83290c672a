#include "prelude.h"

#include <alloca.h>
#include <setjmp.h>

co_async int formats(const char *format, ...);

co_async int old_style(a) int a; { return a; }

co_async int number;

co_async int uses_the_stack(jmp_buf place) {
    void *target = &&out;
    int nested(void) { return 1; }
    if (setjmp(place)) goto *target;
out:
    return co_await fill(alloca(8));
}

co_async void main(void) {}
