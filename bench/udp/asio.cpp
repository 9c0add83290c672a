// A UDP echo server on Asio's C++20 coroutines. It prints its address.
#include <boost/asio.hpp>
#include <cstdio>

namespace asio = boost::asio;
using asio::ip::udp;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_datagram_socket<udp, Executor>;

static asio::awaitable<void, Executor> echo(Socket socket) {
    static char bytes[2048];
    for (udp::endpoint from;;) {
        size_t size = co_await socket.async_receive_from(asio::buffer(bytes), from, asio::deferred);
        co_await socket.async_send_to(asio::buffer(bytes, size), from, asio::deferred);
    }
}

int main() {
    asio::io_context io(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE);
    Socket socket(io.get_executor(), {asio::ip::address_v4::loopback(), 0});
    std::printf("127.0.0.1:%d\n", socket.local_endpoint().port());
    std::fflush(stdout);
    asio::co_spawn(io.get_executor(), echo(std::move(socket)), asio::detached);
    io.run();
}
