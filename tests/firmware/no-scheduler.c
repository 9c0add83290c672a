/* Generators and co_defer alone. It is also built for the host. */
#include <coax.h>

static int cleaned;

static co_generator int count_to(int last) {
    co_defer cleaned++;
    for (int n = 1; n <= last; n++) co_yield n;
}

int main(void) {
    static char arena[sizeof(void *) * 2048];
    coax_use_arena(arena, sizeof arena);
    coax_iterator(int) numbers = co_begin(count_to(9));
    int sum = 0;
    coax_next(numbers, &sum);
    coax_stop(numbers);
    co_for (int n, count_to(4)) sum += n;
    return sum != 11 || cleaned != 2;
}
