// A single-threaded C++20 coroutine runtime in which a task pays only for what it uses.
#pragma once
#include <atomic>
#include <condition_variable>
#include <coroutine>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "frame_pool.hpp"

// Intrusive FIFO of anything with a `next` pointer.
template <class T> struct Fifo {
    T *head = nullptr;
    T **tail = &head;

    bool empty() const { return !head; }
    void push(T *t) {
        t->next = nullptr;
        *tail = t;
        tail = &t->next;
    }
    T *pop() {
        T *t = head;
        if (!(head = t->next)) tail = &head;
        return t;
    }
    void splice(Fifo &from) {
        if (from.empty()) return;
        *tail = std::exchange(from.head, nullptr);
        tail = std::exchange(from.tail, &from.head);
    }
};

// Intrusive circular list, for entries that leave from the middle.
struct Link {
    Link *prev = this, *next = this;

    bool empty() const { return next == this; }
    void push(Link *l) {
        l->prev = prev;
        l->next = this;
        prev->next = l;
        prev = l;
    }
    void unlink() {
        prev->next = next;
        next->prev = prev;
    }
};

// First member of every schedulable promise: the handle is recovered from its address.
struct Node : PooledPromise {
    Node *next;
    std::coroutine_handle<> handle() { return std::coroutine_handle<Node>::from_promise(*this); }
};

struct Timer : Link {
    u64 due_ms;
    void (*fire)(Timer *);
};

// Hashed timing wheel with 1 ms slots: O(1) arm and disarm.
class Wheel {
  public:
    bool armed() const { return count_; }
    void arm(Timer *t, u64 due_ns) {
        t->due_ms = (due_ns + kMs - 1) / kMs;
        slots_[t->due_ms % kSlots].push(t);
        count_++;
    }
    void disarm(Timer *t) {
        t->unlink();
        count_--;
    }
    void expire() {
        for (u64 now = wall_ns() / kMs; done_ms_ < now;) {
            Link &slot = slots_[++done_ms_ % kSlots];
            for (Link *l = slot.next; l != &slot;) {
                auto *t = static_cast<Timer *>(std::exchange(l, l->next));
                if (t->due_ms > now) continue;
                disarm(t);
                t->fire(t);
            }
        }
    }
    u64 next_due_ns() const {
        u64 ms = done_ms_ + 1;
        while (ms < done_ms_ + kSlots && slots_[ms % kSlots].empty()) ms++;
        return ms * kMs;
    }

  private:
    static constexpr u64 kSlots = 1024, kMs = 1000000;
    Link slots_[kSlots];
    u64 done_ms_ = wall_ns() / kMs, count_ = 0;
};

struct BlockingJob {
    BlockingJob *next;
    Node *task;
    u64 (*function)(u64);
    u64 data; // the argument, then the result
};

// Jobs are handed over once per turn of the loop. A worker takes one job at a time and first
// makes sure that another worker is coming for the rest, as any job may block.
class BlockingPool {
  public:
    explicit BlockingPool(int threads) {
        while (threads--) workers_.emplace_back([this] { work(); });
    }
    ~BlockingPool() {
        {
            std::lock_guard lock(mutex_);
            stop_ = true;
        }
        work_ready_.notify_all();
        for (auto &w : workers_) w.join();
    }

    void submit(BlockingJob *job) { staged_.push(job); }

    // Sleeps until a job is done or until `due_ns` if `ready` is empty.
    void exchange(Fifo<Node> &ready, u64 due_ns) {
        std::unique_lock lock(mutex_);
        jobs_.splice(staged_);
        if (claim_wakeup()) {
            lock.unlock();
            work_ready_.notify_one();
            lock.lock();
        }
        if (ready.empty() && done_.empty()) {
            loop_asleep_ = true;
            done_ready_.wait_until(
                lock, std::chrono::steady_clock::time_point(std::chrono::nanoseconds(due_ns)));
            loop_asleep_ = false;
        }
        ready.splice(done_);
    }

  private:
    bool claim_wakeup() {
        if (jobs_.empty() || !idle_ || waking_) return false;
        return waking_ = true;
    }

    void work() {
        std::unique_lock lock(mutex_);
        bool wake_loop = false;
        while (!stop_) {
            if (jobs_.empty() && !wake_loop) {
                idle_++;
                work_ready_.wait(lock);
                idle_--;
                waking_ = false;
                continue;
            }
            BlockingJob *job = jobs_.empty() ? nullptr : jobs_.pop();
            bool wake_worker = claim_wakeup();
            lock.unlock();
            if (wake_loop) done_ready_.notify_one();
            if (wake_worker) work_ready_.notify_one();
            if (job) job->data = job->function(job->data);
            lock.lock();
            if (job) done_.push(job->task);
            wake_loop = job && std::exchange(loop_asleep_, false);
        }
    }

    Fifo<BlockingJob> staged_; // touched by the loop only
    alignas(64) std::mutex mutex_;
    Fifo<BlockingJob> jobs_;
    Fifo<Node> done_;
    int idle_ = 0;
    bool waking_ = false, loop_asleep_ = false, stop_ = false;
    std::condition_variable work_ready_, done_ready_;
    std::vector<std::thread> workers_;
};

inline constinit Fifo<Node> ready;
inline Wheel wheel;
inline BlockingPool *blocking_pool;
inline int budget; // resumptions left before the loop looks at timers and finished jobs

// Where a suspending task transfers to: the next ready task, or back to the loop.
inline std::coroutine_handle<> next_ready() {
    if (ready.empty() || --budget < 0) [[unlikely]]
        return std::noop_coroutine();
    return ready.pop()->handle();
}

// Lazy awaitable coroutine, entered and left by symmetric transfer.
class [[nodiscard]] Task {
  public:
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;
    struct Return : std::suspend_always {
        std::coroutine_handle<> await_suspend(Handle h) noexcept { return h.promise().caller; }
    };
    struct promise_type : Node {
        std::coroutine_handle<> caller;
        u64 result;
        Task get_return_object() { return Task(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() { return {}; }
        Return final_suspend() noexcept { return {}; }
        void return_value(u64 v) { result = v; }
    };

    Task(const Task &) = delete;
    ~Task() { handle_.destroy(); }
    bool await_ready() { return false; }
    Handle await_suspend(std::coroutine_handle<> caller) {
        handle_.promise().caller = caller;
        return handle_;
    }
    u64 await_resume() { return handle_.promise().result; }

  private:
    explicit Task(Handle h) : handle_(h) {}
    Handle handle_;
};

class Generator {
  public:
    struct promise_type : PooledPromise {
        u64 current;
        Generator get_return_object() { return Generator(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(u64 v) {
            current = v;
            return {};
        }
        void return_void() {}
    };

    Generator(const Generator &) = delete;
    ~Generator() { handle_.destroy(); }
    bool next() {
        handle_.resume();
        return !handle_.done();
    }
    u64 current() { return handle_.promise().current; }

  private:
    using Handle = std::coroutine_handle<promise_type>;
    explicit Generator(Handle h) : handle_(h) {}
    Handle handle_;
};

// A spawned coroutine. It adds its result to its group and frees itself.
struct Group;
struct [[nodiscard]] Spawned {
    struct promise_type : Node {
        Group *group;
        Spawned get_return_object() { return {this}; }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_value(u64 v);
    };
    promise_type *promise;
};

struct Group {
    u64 live = 0, sum = 0;
    Node *joiner = nullptr;

    void spawn(Spawned s) {
        s.promise->group = this;
        live++;
        ready.push(s.promise);
    }
    struct Join {
        Group &group;
        bool await_ready() { return !group.live; }
        template <class P> void await_suspend(std::coroutine_handle<P> h) {
            group.joiner = &h.promise();
        }
        u64 await_resume() { return group.sum; }
    };
    Join join() { return {*this}; }
};

inline void Spawned::promise_type::return_value(u64 v) {
    group->sum += v;
    if (!--group->live && group->joiner) ready.push(std::exchange(group->joiner, nullptr));
}

struct Yield : std::suspend_always {
    template <class P> std::coroutine_handle<> await_suspend(std::coroutine_handle<P> h) {
        ready.push(&h.promise());
        return next_ready();
    }
};

// A wait that can be cancelled is on two lists: its event's and its token's.
struct OnEvent : Link {};
struct OnToken : Link {};
struct CancellableWait : OnEvent, OnToken {
    Node *task;
    void wake() {
        OnEvent::unlink();
        OnToken::unlink();
        ready.push(task);
    }
};

struct Token {
    bool cancelled = false;
    OnToken waits;
    void cancel() {
        cancelled = true;
        while (!waits.empty())
            static_cast<CancellableWait *>(static_cast<OnToken *>(waits.next))->wake();
    }
};

class Event {
  public:
    void set() {
        set_ = true;
        ready.splice(plain_);
        while (!cancellable_.empty())
            static_cast<CancellableWait *>(static_cast<OnEvent *>(cancellable_.next))->wake();
    }

    struct Wait {
        Event &event;
        bool await_ready() { return event.set_; }
        template <class P> void await_suspend(std::coroutine_handle<P> h) {
            event.plain_.push(&h.promise());
        }
        void await_resume() {}
    };
    Wait wait() { return {*this}; }

    struct WaitOrCancel : CancellableWait {
        Event &event;
        Token &token;
        WaitOrCancel(Event &e, Token &t) : event(e), token(t) {}
        bool await_ready() { return event.set_ || token.cancelled; }
        template <class P> void await_suspend(std::coroutine_handle<P> h) {
            task = &h.promise();
            event.cancellable_.push(static_cast<OnEvent *>(this));
            token.waits.push(static_cast<OnToken *>(this));
        }
        bool await_resume() { return event.set_; }
    };
    WaitOrCancel wait(Token &token) { return {*this, token}; }

  private:
    bool set_ = false;
    Fifo<Node> plain_;
    OnEvent cancellable_;
};

struct Sleep : Timer {
    Node *task;
    explicit Sleep(u64 ms) {
        fire = [](Timer *t) { ready.push(static_cast<Sleep *>(t)->task); };
        due_ms = ms;
    }
    bool await_ready() { return false; }
    template <class P> void await_suspend(std::coroutine_handle<P> h) {
        task = &h.promise();
        wheel.arm(this, wall_ns() + due_ms * 1000000);
    }
    void await_resume() {}
};

// Cancels its token unless it is destroyed first. It reads the coarse clock, which is cheap and
// lags by up to a kernel tick, and so adds two of the longest ticks to the deadline.
struct Timeout : Timer {
    Token token;
    bool fired = false;
    explicit Timeout(u64 ms) {
        fire = [](Timer *t) {
            auto *self = static_cast<Timeout *>(t);
            self->fired = true;
            self->token.cancel();
        };
        wheel.arm(this, clock_ns(CLOCK_MONOTONIC_COARSE) + (ms + 20) * 1000000);
    }
    ~Timeout() {
        if (!fired) wheel.disarm(this);
    }
};

// Bounded, for any number of senders and receivers. A waiting receiver is handed its value.
template <unsigned Capacity> class Channel {
    struct Waiter {
        Channel &channel;
        u64 item;
        Waiter *next = nullptr;
        Node *task = nullptr;
    };

  public:
    struct Send : Waiter {
        bool await_ready() { return this->channel.try_send(this->item); }
        template <class P> std::coroutine_handle<> await_suspend(std::coroutine_handle<P> h) {
            this->task = &h.promise();
            this->channel.senders_.push(this);
            return next_ready();
        }
        void await_resume() {}
    };
    struct Receive : Waiter {
        bool await_ready() { return this->channel.try_receive(this->item); }
        template <class P> std::coroutine_handle<> await_suspend(std::coroutine_handle<P> h) {
            this->task = &h.promise();
            this->channel.receivers_.push(this);
            return next_ready();
        }
        u64 await_resume() { return this->item; }
    };
    Send send(u64 item) { return {{*this, item}}; }
    Receive receive() { return {{*this, 0}}; }

  private:
    bool try_send(u64 item) {
        if (!receivers_.empty()) {
            Waiter *w = receivers_.pop();
            w->item = item;
            ready.push(w->task);
            return true;
        }
        if (write_ - read_ == Capacity) return false;
        ring_[write_++ % Capacity] = item;
        return true;
    }
    bool try_receive(u64 &item) {
        if (write_ == read_) return false;
        item = ring_[read_++ % Capacity];
        if (!senders_.empty()) {
            Waiter *w = senders_.pop();
            ring_[write_++ % Capacity] = w->item;
            ready.push(w->task);
        }
        return true;
    }

    unsigned read_ = 0, write_ = 0;
    Fifo<Waiter> senders_, receivers_;
    u64 ring_[Capacity];
};

struct Offload : BlockingJob {
    Offload(u64 (*f)(u64), u64 argument) : BlockingJob{nullptr, nullptr, f, argument} {}
    bool await_ready() { return false; }
    template <class P> void await_suspend(std::coroutine_handle<P> h) {
        task = &h.promise();
        blocking_pool->submit(this);
    }
    u64 await_resume() { return data; }
};

// Timers and finished jobs are looked at every 256 resumptions and whenever nothing is ready.
inline u64 run(Spawned root) {
    Group group;
    group.spawn(root);
    for (;;) {
        for (budget = 256; !ready.empty() && --budget >= 0;) ready.pop()->handle().resume();
        if (!group.live) return group.sum;
        if (wheel.armed()) wheel.expire();
        if (blocking_pool) {
            blocking_pool->exchange(ready, wheel.armed() ? wheel.next_due_ns() : INT64_MAX);
        } else if (ready.empty()) {
            if (!wheel.armed()) abort(); // deadlock
            u64 due = wheel.next_due_ns();
            timespec t{time_t(due / 1000000000), long(due % 1000000000)};
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, nullptr);
        }
    }
}
