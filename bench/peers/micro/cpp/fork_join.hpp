// Fork-join on C++20 coroutines by continuation stealing: a fork runs the child at once and
// leaves the parent on a work-stealing deque.
#pragma once
#include <atomic>
#include <coroutine>
#include <thread>
#include <vector>

#include "frame_pool.hpp"

namespace fj {

struct Frame;
using Handle = std::coroutine_handle<Frame>;

// Chase-Lev deque. It holds at most one entry per level of recursion, so it does not grow.
class Deque {
  public:
    void push(Frame *f) {
        long b = bottom_.load(std::memory_order_relaxed);
        if (b - top_.load(std::memory_order_acquire) >= kSize) abort();
        slots_[b & (kSize - 1)].store(f, std::memory_order_relaxed);
        bottom_.store(b + 1, std::memory_order_release);
    }
    // Takes back the newest entry; false if it was stolen.
    bool pop() {
        long b = bottom_.load(std::memory_order_relaxed) - 1;
        bottom_.exchange(b);
        long t = top_.load();
        if (t < b) [[likely]]
            return true;
        bool won = t == b && top_.compare_exchange_strong(t, t + 1);
        bottom_.store(b + 1, std::memory_order_release);
        return won;
    }
    Frame *steal() {
        long t = top_.load();
        if (t >= bottom_.load()) return nullptr;
        Frame *f = slots_[t & (kSize - 1)].load(std::memory_order_relaxed);
        return top_.compare_exchange_strong(t, t + 1) ? f : nullptr;
    }

  private:
    static constexpr long kSize = 1024;
    alignas(64) std::atomic<long> top_{0};
    alignas(64) std::atomic<long> bottom_{0};
    std::atomic<Frame *> slots_[kSize];
};

inline constinit thread_local Deque *local_deque;
inline std::atomic<bool> finished;

struct [[nodiscard]] Task {
    using promise_type = Frame;
    Frame *frame;
};

struct Frame : PooledPromise {
    enum Kind { kCalled, kForked, kRoot };
    Frame *parent;
    u64 *result;
    Kind kind;
    int steals = 0;              // times this frame was stolen since its last join
    std::atomic<int> pending{0}; // the join adds `steals`; each child left behind takes one off

    Handle handle() { return Handle::from_promise(*this); }
    Task get_return_object() { return {this}; }
    std::suspend_always initial_suspend() { return {}; }
    void return_value(u64 v) { *result = v; }

    struct Return : std::suspend_always {
        std::coroutine_handle<> await_suspend(Handle h) noexcept {
            Frame *parent = h.promise().parent;
            Kind kind = h.promise().kind;
            h.destroy();
            if (kind == kCalled) return parent->handle();
            if (kind == kRoot) finished.store(true, std::memory_order_release);
            else if (local_deque->pop() || parent->pending.fetch_sub(1) == 1)
                return parent->handle();
            return std::noop_coroutine();
        }
    };
    Return final_suspend() noexcept { return {}; }
};

template <Frame::Kind kind> struct Start : std::suspend_always {
    Frame *child;
    Start(u64 &result, Task t) : child(t.frame) { child->result = &result; }
    Handle await_suspend(Handle h) {
        Frame *c = child; // once pushed, the parent and this awaiter may belong to a thief
        c->parent = &h.promise();
        c->kind = kind;
        if (kind == Frame::kForked) local_deque->push(&h.promise());
        return c->handle();
    }
};
using Fork = Start<Frame::kForked>;
using Call = Start<Frame::kCalled>;

struct Join : std::suspend_always {
    bool await_suspend(Handle h) {
        Frame &f = h.promise();
        int steals = f.steals;
        if (!steals) [[likely]]
            return false;
        f.steals = 0;
        return f.pending.fetch_add(steals) + steals != 0;
    }
};

// Runs one root task. Idle workers spin, as the pool lives only as long as that task.
class Pool {
  public:
    explicit Pool(int threads) : deques_(threads) {
        local_deque = &deques_[0];
        for (int i = 1; i < threads; i++)
            workers_.emplace_back([this, i] {
                local_deque = &deques_[i];
                started_++;
                steal_until_finished();
            });
        while (started_ < threads - 1) std::this_thread::yield();
    }
    ~Pool() {
        finished = true;
        for (auto &w : workers_) w.join();
    }

    u64 run(Task root) {
        u64 result;
        root.frame->result = &result;
        root.frame->kind = Frame::kRoot;
        root.frame->handle().resume();
        steal_until_finished();
        return result;
    }

  private:
    void steal_until_finished() {
        while (!finished.load(std::memory_order_acquire)) {
            for (Deque &victim : deques_) {
                if (Frame *f = victim.steal()) {
                    f->steals++;
                    f->handle().resume();
                }
            }
            std::this_thread::yield();
        }
    }

    std::vector<Deque> deques_;
    std::vector<std::thread> workers_;
    std::atomic<int> started_{0};
};

} // namespace fj
