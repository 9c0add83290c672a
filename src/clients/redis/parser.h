/* From a connection's bytes to replies. */
#ifndef COAX_REDIS_PARSER_H
#define COAX_REDIS_PARSER_H

#include "clients/redis/errors.h"

/* Starts zeroed. */
struct parser {
    struct redisReader *reader;
    char type; /* the first byte of the item under way, or 0 between items */
    bool has_held_much;
    char *string; /* a long one that is being filled */
    size_t string_size, string_filled;

    /* The reply under way. */
    coax_redis_value value;
    struct coax__redis_block *memory;
    size_t memory_size;
    struct level *level; /* its innermost unfinished array */
    char *room;
    size_t room_size;
};

/* Takes from *input until a reply is whole, and moves that to the value and memory of *out.
 * Returns 1 with a reply; 0 once the input is used up; -EPROTO, -EMSGSIZE or -ENOMEM for good. */
int coax__redis_parse(struct parser *parser, coax_view *input, coax_redis_reply *out);

void coax__redis_free_parser(struct parser *parser);

#endif
