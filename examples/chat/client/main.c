/* chat-client. docs/chat.md is the manual. */
#include "client/client.h"
#include "common/protocol.h"
#include "common/system.h"
#include "common/text.h"

#include <getopt.h>
#include <stdlib.h>

/* How long what has been typed may still take, after /quit and at the end of the input. */
#define QUITTING (2 * COAX_SECOND)
#define FINISHING (30 * COAX_SECOND)

enum { TYPED_AHEAD_MAX = 64 };

static const char usage[] =
    "usage: chat-client [--tls] [--tls-ca FILE] [ADDRESS]\n"
    "  ADDRESS        the server's host:port or unix:PATH (" DEFAULT_ADDRESS ")\n"
    "  --tls          use TLS, trusting the system's authorities\n"
    "  --tls-ca FILE  use TLS, trusting these\n";

static const struct option known[] = {{"tls", no_argument, NULL, 't'},
                                      {"tls-ca", required_argument, NULL, 'a'},
                                      {"help", no_argument, NULL, 'h'},
                                      {0}};

static co_async int configure(struct client *client, int argc, char **argv) {
    coax_tls_options tls = {0};
    bool uses_tls = false;
    int option;
    while ((option = getopt_long(argc, argv, "h", known, NULL)) == 't' || option == 'a') {
        uses_tls = true;
        if (option == 'a') tls.ca_file = optarg;
    }
    if (option != -1 || argc - optind > 1) {
        fputs(usage, option == 'h' ? stdout : stderr);
        exit(option == 'h' ? 0 : 2);
    }
    client->address = optind < argc ? argv[optind] : DEFAULT_ADDRESS;
    if (!uses_tls) return 0;
    return explain(co_await coax_tls_client_config(&client->tls, &tls), "trust",
                   tls.ca_file ? tls.ca_file : "the system's authorities");
}

/* However the input ends, what was typed before still goes out. */
static co_async void type(struct client *client, coax_scope *session) {
    client->typing_result = co_await read_keyboard(client);
    coax_channel_close(client->requests);
    coax_set_deadline(session, coax_now() + (client->typing_result == QUIT ? QUITTING : FINISHING));
}

static co_async int call_all(struct client *client) {
    for (json_t *request; co_await coax_channel_receive(client->requests, &request) == 0;)
        co_try co_await call(client, request);
    if (client->token && client->typing_result == END_OF_INPUT)
        co_try co_await call(client, json_pack("{s:s}", "op", "sync"));
    /* Replies come in order, so after this one the acks are stored too. */
    return client->server ? co_await call(client, json_pack("{s:s}", "op", "ping")) : 0;
}

static co_async int converse(struct client *client) {
    int result;
    co_scope {
        co_try co_spawn stay_connected(client);
        co_scope {
            co_spawn type(client, co_this_scope);
            result = co_await call_all(client);
        }
        coax_cancel(co_this_scope);
    }
    if (result) report("the server has not confirmed all that was typed");
    return client->typing_result < 0 ? client->typing_result : result;
}

co_async int main(int argc, char **argv) {
    co_try prepare_process();
    struct client client = {0};
    co_try co_await configure(&client, argc, argv);
    co_defer coax_tls_config_free(client.tls);
    client.requests = coax_channel_new(json_t *, TYPED_AHEAD_MAX);
    co_defer {
        for (json_t *left; coax_channel_try_receive(client.requests, &left) == 0;)
            json_decref(left);
        coax_channel_free(client.requests);
        json_decref(client.token);
    }
    return co_await converse(&client);
}
