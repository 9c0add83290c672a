/* hiredis reads each item, and this file puts items together. hiredis 0.14 gives up on arrays that
 * nest more than 7 deep, as those of COMMAND DOCS and of scripts do, and that would cost every task
 * its connection. So it is shown an array's header as an integer.
 *
 * A long string goes past hiredis, to its place, as it arrives. Copied at once it would hold up the
 * loop. */
#include "clients/redis/parser.h"

#include <hiredis/read.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* hiredis keeps moving what it has not read to the front, so it gets a little at a time. */
    FEED_SIZE = 4096,
    BLOCK_SIZE_MAX = 64 * 1024,
    LONG_STRING_SIZE = 256 * 1024,
    IDLE_BUFFER_MAX = 1024 * 1024,
    LINE_SIZE_MAX = 16 * 1024 * 1024,
    STRING_SIZE_MAX = 1024 * 1024 * 1024,
};
#define REPLY_MEMORY_MAX ((size_t)UINT32_MAX)

struct coax__redis_block {
    struct coax__redis_block *next;
    _Alignas(coax_redis_value) char bytes[];
};

struct level {
    struct level *outer;
    coax_redis_value *next, *end;
};

static void free_blocks(struct coax__redis_block *block) {
    for (struct coax__redis_block *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

void coax_redis_reply_free(coax_redis_reply *reply) {
    free_blocks(reply->memory);
    reply->memory = NULL;
    reply->value = (coax_redis_value){.type = COAX_REDIS_NIL};
}

void coax__redis_free_parser(struct parser *parser) {
    free_blocks(parser->memory);
    if (parser->reader) redisReaderFree(parser->reader);
}

/* Blocks grow with the reply, so a lone string takes only its own size. */
static void *allocate(struct parser *parser, size_t size) {
    size += -size % _Alignof(coax_redis_value);
    if (size > parser->room_size) {
        size_t room = parser->memory_size < BLOCK_SIZE_MAX ? parser->memory_size : BLOCK_SIZE_MAX;
        if (room < size) room = size;
        if (room > REPLY_MEMORY_MAX - parser->memory_size) return NULL;
        struct coax__redis_block *block = malloc(sizeof *block + room);
        if (!block) return NULL;
        block->next = parser->memory;
        parser->memory = block;
        parser->memory_size += room;
        parser->room = block->bytes;
        parser->room_size = room;
    }
    parser->room += size;
    parser->room_size -= size;
    return parser->room - size;
}

static coax_redis_value *put(struct parser *parser, coax_redis_value value) {
    coax_redis_value *place = parser->level ? parser->level->next++ : &parser->value;
    *place = value;
    return place;
}

static void *put_nil(const redisReadTask *task) {
    return put(task->privdata, (coax_redis_value){.type = COAX_REDIS_NIL});
}

static void *put_string(const redisReadTask *task, char *bytes, size_t size) {
    char *copy = allocate(task->privdata, size + 1);
    if (!copy) return NULL;
    memcpy(copy, bytes, size);
    copy[size] = '\0';
    coax_redis_value string = coax_redis_bytes(copy, size);
    if (task->type == REDIS_REPLY_ERROR) string.type = COAX_REDIS_ERROR;
    return put(task->privdata, string);
}

static void *put_array(struct parser *parser, size_t count) {
    coax_redis_value *array =
        put(parser, (coax_redis_value){.type = COAX_REDIS_ARRAY, .count = count});
    if (!count) return array;
    coax_redis_value *elements = allocate(parser, count * sizeof *elements);
    struct level *level = allocate(parser, sizeof *level);
    if (!elements || !level) return NULL;
    *level = (struct level){parser->level, elements, elements + count};
    parser->level = level;
    array->elements = elements;
    return array;
}

static void *put_number(const redisReadTask *task, long long number) {
    struct parser *parser = task->privdata;
    if (parser->type != '*') return put(parser, coax__redis_signed(number));
    if (number < 0) return put_nil(task);
    if (number >= (long long)(REPLY_MEMORY_MAX / sizeof(coax_redis_value))) return NULL;
    return put_array(parser, (size_t)number);
}

static int make_reader(struct parser *parser) {
    static redisReplyObjectFunctions functions = {
        .createString = put_string, .createInteger = put_number, .createNil = put_nil};
    parser->reader = redisReaderCreateWithFunctions(&functions);
    if (!parser->reader) return -ENOMEM;
    parser->reader->privdata = parser;
    return 0;
}

static size_t unread_size(const redisReader *reader) { return reader->len - reader->pos; }

/* Returns 1 if it has put an item in its place, 0 if it needs more input, or an error. */
static int read_item(struct parser *parser) {
    redisReader *reader = parser->reader;
    if (!unread_size(reader)) return 0;
    if (!parser->type) {
        parser->type = reader->buf[reader->pos];
        if (parser->type == '*') reader->buf[reader->pos] = ':';
    }
    void *item;
    if (redisReaderGetReply(reader, &item) != REDIS_OK)
        return reader->err == REDIS_ERR_OOM ? -EMSGSIZE : -EPROTO;
    if (item) parser->type = 0;
    return item != NULL;
}

/* hiredis has checked the string's header, and stands at its digits until all has come. */
static int take_string_over(struct parser *parser) {
    const redisReader *reader = parser->reader;
    char *end;
    long long size = strtoll(reader->buf + reader->pos, &end, 10);
    if (size <= 0 || strncmp(end, "\r\n", 2) != 0) return -EPROTO;
    parser->string = size > STRING_SIZE_MAX ? NULL : allocate(parser, (size_t)size + 2);
    if (!parser->string) return -EMSGSIZE;
    parser->string_size = (size_t)size;
    parser->string_filled = (size_t)(reader->buf + reader->len - (end + 2));
    memcpy(parser->string, end + 2, parser->string_filled);
    redisReaderFree(parser->reader);
    parser->type = 0;
    return make_reader(parser);
}

/* Returns whether it is complete, with its line's end, and in its place. */
static bool fill_string(struct parser *parser, coax_view *input) {
    size_t missing = parser->string_size + 2 - parser->string_filled;
    size_t size = input->size < missing ? input->size : missing;
    if (size) memcpy(parser->string + parser->string_filled, input->data, size);
    parser->string_filled += size;
    *input = (coax_view){input->data + size, input->size - size};
    if (size < missing) return false;
    parser->string[parser->string_size] = '\0';
    put(parser, coax_redis_bytes(parser->string, parser->string_size));
    parser->string = NULL;
    return true;
}

static int feed(struct parser *parser, coax_view *input) {
    size_t held = unread_size(parser->reader);
    if (parser->type == '$' && held > LONG_STRING_SIZE) return take_string_over(parser);
    if (held > LINE_SIZE_MAX) return -EMSGSIZE;
    parser->has_held_much |= held > IDLE_BUFFER_MAX;
    size_t size = held > FEED_SIZE || input->size < FEED_SIZE ? input->size : FEED_SIZE;
    if (redisReaderFeed(parser->reader, input->data, size) != REDIS_OK) return -ENOMEM;
    *input = (coax_view){input->data + size, input->size - size};
    return 0;
}

/* hiredis would keep its buffer until the next input. */
static void shed_large_buffer(struct parser *parser) {
    if (!parser->has_held_much || parser->type) return;
    redisReaderFree(parser->reader);
    parser->reader = NULL;
    parser->has_held_much = false;
}

int coax__redis_parse(struct parser *parser, coax_view *input, coax_redis_reply *out) {
    if (!parser->reader) co_try make_reader(parser);
    do {
        while (!(parser->string ? fill_string(parser, input) : co_try read_item(parser))) {
            if (!input->size) {
                shed_large_buffer(parser);
                return 0;
            }
            co_try feed(parser, input);
        }
        while (parser->level && parser->level->next == parser->level->end)
            parser->level = parser->level->outer;
    } while (parser->level);
    out->value = parser->value;
    out->memory = parser->memory;
    parser->memory = NULL;
    parser->memory_size = parser->room_size = 0;
    return 1;
}
