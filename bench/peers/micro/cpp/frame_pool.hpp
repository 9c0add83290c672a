// Thread-local size-class allocator for coroutine frames. Memory is never given back.
#pragma once
#include <sys/mman.h>

#include <cstddef>

#include "../common/bench.h"

class FramePool {
  public:
    void *allocate(std::size_t size) {
        if (size > kLargest) return malloc(size);
        Block *&list = free_[size_class(size)];
        if (Block *b = list) [[likely]] {
            list = b->next;
            return b;
        }
        return carve(size_class(size) * kStep);
    }

    void release(void *p, std::size_t size) {
        if (size > kLargest) return free(p);
        Block *&list = free_[size_class(size)];
        auto *b = static_cast<Block *>(p);
        b->next = list;
        list = b;
    }

  private:
    struct Block {
        Block *next;
    };
    static constexpr std::size_t kStep = 16, kLargest = 1024, kChunk = 2 << 20;
    static constexpr std::size_t size_class(std::size_t size) { return (size + kStep - 1) / kStep; }

    // The first chunk has small pages, so a small program stays small; later ones ask for huge
    // pages.
    NOINLINE void *carve(std::size_t size) {
        if (left_ < size) {
            bool first = !cursor_;
            cursor_ = static_cast<char *>(aligned_alloc(kChunk, kChunk));
            if (!cursor_) abort();
            if (!first) madvise(cursor_, kChunk, MADV_HUGEPAGE);
            left_ = kChunk;
        }
        void *p = cursor_;
        cursor_ += size;
        left_ -= size;
        return p;
    }

    Block *free_[kLargest / kStep + 1] = {};
    char *cursor_ = nullptr;
    std::size_t left_ = 0;
};

inline constinit thread_local FramePool frame_pool;

struct PooledPromise {
    static void *operator new(std::size_t size) { return frame_pool.allocate(size); }
    static void operator delete(void *p, std::size_t size) { frame_pool.release(p, size); }
    void unhandled_exception() { abort(); }
};
