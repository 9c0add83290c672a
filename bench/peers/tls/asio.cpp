// Peer of bench/tls: a TLS server on Asio's C++20 coroutines, in the form of ../net/asio.cpp.
// Usage: asio PEM echo|take|give. It prints its port.
#include <boost/asio.hpp>
#include <boost/asio/ssl.hpp>
#include <cstdio>
#include <memory>
#include <string_view>

namespace asio = boost::asio;
using asio::ip::tcp;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<tcp, Executor>;
using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;
using Task = asio::awaitable<void, Executor>;
constexpr auto nothrow = asio::as_tuple(asio::deferred);
constexpr size_t first_read = 2 << 10, record_size = 16 << 10; // a read gives at most one record

static std::string_view mode;

static Task serve(Socket socket, asio::ssl::context &tls) {
    asio::ssl::stream<Socket> peer(std::move(socket), tls);
    auto [refusal] = co_await peer.async_handshake(asio::ssl::stream_base::server, nothrow);
    if (refusal) co_return;
    static const char block[64 << 10] = {};
    while (mode == "give")
        if (get<0>(co_await asio::async_write(peer, asio::buffer(block), nothrow))) co_return;
    size_t size = first_read;
    for (auto bytes = std::make_unique_for_overwrite<char[]>(size);;) {
        auto [read_error, n] =
            co_await peer.async_read_some(asio::buffer(bytes.get(), size), nothrow);
        if (read_error) break;
        if (mode == "echo" &&
            get<0>(co_await asio::async_write(peer, asio::buffer(bytes.get(), n), nothrow)))
            co_return;
        if (n == size && n < record_size)
            bytes = std::make_unique_for_overwrite<char[]>(size = record_size);
    }
    co_await peer.async_shutdown(nothrow);
}

static Task accept_all(Acceptor acceptor, asio::ssl::context &tls) {
    for (;;) {
        auto [error, socket] = co_await acceptor.async_accept(nothrow);
        if (!error)
            asio::co_spawn(acceptor.get_executor(), serve(std::move(socket), tls), asio::detached);
    }
}

int main(int argc, char **argv) try {
    if (argc != 3) return 2;
    mode = argv[2];
    asio::ssl::context tls(asio::ssl::context::tls_server);
    tls.use_certificate_chain_file(argv[1]);
    tls.use_private_key_file(argv[1], asio::ssl::context::pem);
    SSL_CTX_set_session_cache_mode(tls.native_handle(), SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(tls.native_handle(), 1); // as coax and Go do
    SSL_CTX_set_mode(tls.native_handle(), SSL_MODE_NO_AUTO_CHAIN);

    asio::io_context io(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE);
    Acceptor acceptor(io.get_executor(), {asio::ip::address_v4::loopback(), 0});
    acceptor.set_option(tcp::no_delay(true)); // inherited by accepted sockets
    std::printf("%d\n", acceptor.local_endpoint().port());
    std::fflush(stdout);
    asio::co_spawn(io.get_executor(), accept_all(std::move(acceptor), tls), asio::detached);
    io.run();
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
