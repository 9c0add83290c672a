/* C++ runs a lazy task that C made, wakes it from a thread, and feeds it by a shared channel. */
#include "bridge.h"

#include "check.h"

#include <coax/libuv.h>
#include <coax/postgres.h>
#include <coax/redis.h>
#include <coax/tls.h>

#include <cerrno>
#include <thread>

#if defined(co_await ) || defined(co_yield ) || defined(co_return )
#error "these are C++'s own"
#endif

#ifdef __cpp_impl_coroutine
#include <coroutine>

struct eager {
    struct promise_type {
        int total = 0;
        eager get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        std::suspend_never yield_value(int n) {
            total += n;
            return {};
        }
        void return_value(int *out) const { *out = total; }
        void unhandled_exception() {}
    };
};

static eager use_each_keyword(int *out) {
    co_yield 40;
    co_await std::suspend_never{};
    co_yield 2;
    co_return out;
}
#endif

struct feeder {
    coax_channel(point) points;
    std::thread thread;
};

static int start_feeding(void *data, coax_waker waker) {
    auto *self = static_cast<feeder *>(data);
    self->thread = std::thread([=] {
        CHECK(coax_wake(waker, 1000));
        for (int i = 1; i <= 10; i++)
            CHECK_EQ(0, coax_channel_send_blocking(self->points, point{i, i, i}));
        coax_channel_close(self->points);
    });
    return COAX_PENDING;
}

int main() {
    feeder self{coax_channel_new_shared(point, 1), {}};
    point taken{};
    CHECK_EQ(-EAGAIN, coax_channel_try_receive(self.points, &taken));
    CHECK_EQ(0, coax_channel_try_send(self.points, point{1, 2, 3}));
    CHECK_EQ(0, coax_channel_receive_blocking(self.points, &taken));
    CHECK_EQ(3, taken.z);

    int sum = 0;
    CHECK_EQ(0, coax_run(add_up_task(&sum, start_feeding, &self, self.points)));
    self.thread.join();
    coax_channel_free(self.points);
    CHECK_EQ(1165, sum);

    auto numbers = count_to(4);
    for (int n; coax_next(numbers, &n) > 0;) sum += n;
    coax_stop(numbers);
    CHECK_EQ(1175, sum);

#ifdef __cpp_impl_coroutine
    use_each_keyword(&sum);
    CHECK_EQ(42, sum);
#endif
}
