#include "bridge.h"

co_async int add_up(coax_start_function *start, void *data, coax_channel(struct point) points) {
    int sum = co_try co_await coax_await(start, NULL, data);
    for (struct point point; co_await coax_channel_receive(points, &point) == 0;)
        sum += point.x + point.y + point.z;
    return sum;
}

coax_task *add_up_task(int *sum, coax_start_function *start, void *data,
                       coax_channel(struct point) points) {
    return co_task(*sum = add_up(start, data, points));
}

static co_generator int numbers(int last) {
    for (int n = 1; n <= last; n++) co_yield n;
}

coax_iterator(int) count_to(int last) { return co_begin(numbers(last)); }
