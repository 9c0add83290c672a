/* The protocol's limits. docs/chat.md describes the protocol. */
#ifndef CHAT_PROTOCOL_H
#define CHAT_PROTOCOL_H

enum {
    REQUEST_SIZE_MAX = 512 * 1024, /* holds the longest text, however it is escaped */
    REQUEST_DEPTH_MAX = 16,
    REQUEST_VALUES_MAX = 1024, /* parsed, a value takes far more memory than its text */
    NAME_SIZE_MAX = 64,        /* of users and rooms */
    KEY_SIZE_MAX = 128,
    PASSWORD_SIZE_MAX = 1024,
    TEXT_SIZE_MAX = 64 * 1024,
    ROOMS_PER_USER_MAX = 256,
};

#define DEFAULT_ADDRESS "127.0.0.1:7000"

/* How an error begins if the same request may succeed later. */
#define TRY_AGAIN "try again: "

#endif
