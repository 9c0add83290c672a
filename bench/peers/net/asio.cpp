// Peer: Asio C++20 coroutines. One lock-free io_context per thread, the concrete executor type,
// deferred operations (no frame per await), error codes in place of exceptions.
#include <boost/asio.hpp>
#include <cstdio>
#include <cstring>
#include <memory>
#include <numeric>
#include <string_view>
#include <thread>
#include <vector>

namespace asio = boost::asio;
using asio::ip::tcp;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<tcp, Executor>;
using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;
using Task = asio::awaitable<void, Executor>;
constexpr auto nothrow = asio::as_tuple(asio::deferred);
constexpr size_t max_body = 1 << 20, first_read = 4 << 10, max_read = 64 << 10;

static uint32_t load_be(const uint8_t *p) {
    uint32_t v;
    std::memcpy(&v, p, 4);
    return ntohl(v);
}

static void append_reply(std::vector<uint8_t> &out, const uint8_t *body, size_t len) {
    uint32_t head = htonl(len + 4), sum = htonl(std::accumulate(body, body + len, uint32_t{0}));
    size_t at = out.size();
    out.resize(at + len + 8);
    std::memcpy(&out[at], &head, 4);
    std::copy_n(body, len, &out[at + 4]);
    std::memcpy(&out[at + 4 + len], &sum, 4);
}

// An uninitialised buffer that can double.
struct Buffer {
    size_t size = first_read;
    std::unique_ptr<uint8_t[]> p = std::make_unique_for_overwrite<uint8_t[]>(size);
    void grow(size_t keep) {
        auto bigger = std::make_unique_for_overwrite<uint8_t[]>(size *= 2);
        std::memcpy(bigger.get(), p.get(), keep);
        p = std::move(bigger);
    }
};

static Task raw(Socket s) {
    for (Buffer in;;) {
        auto [read_error, n] =
            co_await s.async_read_some(asio::buffer(in.p.get(), in.size), nothrow);
        if (read_error) co_return;
        auto [write_error, sent] =
            co_await asio::async_write(s, asio::buffer(in.p.get(), n), nothrow);
        if (write_error) co_return;
        if (n == in.size && n < max_read) in.grow(0);
    }
}

static Task framed(Socket s) {
    Buffer in;
    std::vector<uint8_t> out;
    for (size_t have = 0;;) {
        if (have == in.size) in.grow(have);
        auto [read_error, n] =
            co_await s.async_read_some(asio::buffer(in.p.get() + have, in.size - have), nothrow);
        if (read_error) co_return;
        have += n;
        const uint8_t *p = in.p.get();
        while (have >= 4) {
            size_t len = load_be(p);
            if (len > max_body) co_return;
            if (have - 4 < len) break;
            append_reply(out, p + 4, len);
            p += 4 + len;
            have -= 4 + len;
        }
        if (out.empty()) continue;
        std::memmove(in.p.get(), p, have);
        auto [write_error, sent] = co_await asio::async_write(s, asio::buffer(out), nothrow);
        if (write_error) co_return;
        out.clear();
    }
}

// Tutorial style: default executor, use_awaitable, exceptions, exact reads, one write per reply.
static asio::awaitable<void> framed_plain(tcp::socket s) {
    try {
        for (;;) {
            uint8_t head[4];
            co_await asio::async_read(s, asio::buffer(head), asio::use_awaitable);
            size_t len = load_be(head);
            if (len > max_body) co_return;
            std::vector<uint8_t> body(len), reply;
            co_await asio::async_read(s, asio::buffer(body), asio::use_awaitable);
            append_reply(reply, body.data(), len);
            co_await asio::async_write(s, asio::buffer(reply), asio::use_awaitable);
        }
    } catch (const std::exception &) {}
}

static Task accept_loop(Acceptor acceptor, std::string_view mode) {
    for (auto ex = acceptor.get_executor();;) {
        auto [error, s] = co_await acceptor.async_accept(nothrow);
        if (error) continue;
        if (mode == "framed-plain") asio::co_spawn(ex, framed_plain(std::move(s)), asio::detached);
        else
            asio::co_spawn(ex, mode == "raw" ? raw(std::move(s)) : framed(std::move(s)),
                           asio::detached);
    }
}

int main(int argc, char **argv) {
    std::string_view mode = argc > 2 ? argv[2] : "";
    int threads = argc > 3 ? std::atoi(argv[3]) : 1;
    if ((mode != "raw" && mode != "framed" && mode != "framed-plain") || threads < 1) {
        std::fprintf(stderr, "usage: %s PORT raw|framed|framed-plain [THREADS]\n", argv[0]);
        return 2;
    }
    std::vector<std::unique_ptr<asio::io_context>> loops;
    for (int i = 0; i < threads; i++) {
        int hint = mode == "framed-plain" ? 1 : BOOST_ASIO_CONCURRENCY_HINT_UNSAFE, one = 1;
        auto &io = *loops.emplace_back(std::make_unique<asio::io_context>(hint));
        Acceptor acceptor(io.get_executor(), tcp::v4());
        acceptor.set_option(Acceptor::reuse_address(true));
        acceptor.set_option(tcp::no_delay(true)); // inherited by accepted sockets
        if (threads > 1)
            setsockopt(acceptor.native_handle(), SOL_SOCKET, SO_REUSEPORT, &one, sizeof one);
        acceptor.bind(
            {asio::ip::address_v4::loopback(), static_cast<uint16_t>(std::atoi(argv[1]))});
        acceptor.listen(4096);
        asio::co_spawn(io.get_executor(), accept_loop(std::move(acceptor), mode), asio::detached);
    }
    std::puts("listening");
    std::fflush(stdout);
    std::vector<std::jthread> others;
    for (int i = 1; i < threads; i++) others.emplace_back([&io = *loops[i]] { io.run(); });
    loops[0]->run();
}
