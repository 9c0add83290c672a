/* Commands, as in: /msg bob see you at noon */
#include "client/client.h"

#include "common/lines.h"
#include "common/protocol.h"

#include <errno.h>
#include <sodium.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static const struct command {
    const char *usage, *op;
    const char *name, *rest; /* the members that get the first word and the rest of the line */
} commands[] = {
    {"/register NAME [PASSWORD]", "register", "name", "password"},
    {"/login NAME [PASSWORD]", "login", "name", "password"},
    {"/logout", "logout", NULL, NULL},
    {"/msg NAME TEXT", "send", "to", "text"},
    {"/join ROOM", "join", "room", NULL},
    {"/leave ROOM", "leave", "room", NULL},
    {"/post ROOM TEXT", "post", "room", "text"},
    {"/history NAME [BEFORE]", "history", "with", "before"},
    {"/posts ROOM [BEFORE]", "history", "room", "before"},
    {"/who NAME", "presence", "name", NULL},
    {"/quit", NULL, NULL, NULL},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void skip(coax_view *line, size_t count) {
    line->data += count;
    line->size -= count;
}

/* Takes a word and the spaces after it. A word in double quotes may have spaces in it. */
static coax_view take_word(coax_view *line) {
    bool is_quoted = *line->data == '"' && strchr(line->data + 1, '"');
    coax_view word = {line->data + is_quoted, 0};
    word.size = strcspn(word.data, is_quoted ? "\"" : " ");
    skip(line, is_quoted ? word.size + 2 : word.size);
    skip(line, strspn(line->data, " "));
    return word;
}

static const struct command *find_command(coax_view word) {
    for (const struct command *command = commands; command < commands + COMMAND_COUNT; command++)
        if (strcspn(command->usage, " ") == word.size &&
            memcmp(command->usage, word.data, word.size) == 0)
            return command;
    return NULL;
}

/* The key lets a message be sent again after a reconnect, and still be stored once. */
static json_t *new_key(void) {
    unsigned char bytes[16];
    char key[2 * sizeof bytes + 1];
    randombytes_buf(bytes, sizeof bytes);
    return json_string(sodium_bin2hex(key, sizeof key, bytes, sizeof bytes));
}

/* Returns -EINVAL if the line does not fit the command. jansson takes only UTF-8. */
static co_async int fill(json_t *request, const struct command *command, coax_view line,
                         coax_stream *keyboard) {
    coax_view name = command->name ? take_word(&line) : (coax_view){0};
    if (command->name && !name.size) return -EINVAL;
    if (name.size > NAME_SIZE_MAX || line.size > TEXT_SIZE_MAX) return -EMSGSIZE;
    if (name.size &&
        json_object_set_new(request, command->name, json_stringn(name.data, name.size)))
        return -EILSEQ;
    if (!command->rest) return line.size ? -EINVAL : 0;

    if (strcmp(command->rest, "before") == 0) {
        if (!line.size) return 0;
        json_t *before = json_loadb(line.data, line.size, JSON_DECODE_ANY, NULL);
        return json_object_set_new(request, "before", before) ? -EINVAL : 0;
    }
    if (strcmp(command->rest, "text") == 0) json_object_set_new(request, "key", new_key());
    else if (!line.size) co_try co_await read_password(keyboard, &line);
    if (!line.size) return -EINVAL;
    if (line.size > TEXT_SIZE_MAX) return -EMSGSIZE;
    return json_object_set_new(request, command->rest, json_stringn(line.data, line.size)) ? -EILSEQ
                                                                                           : 0;
}

static co_async int obey(struct client *client, const struct command *command, coax_view line,
                         coax_stream *keyboard) {
    json_t *request = json_pack("{s:s}", "op", command->op);
    int error = co_await fill(request, command, line, keyboard);
    if (!error) error = co_await coax_channel_send(client->requests, request);
    if (error) json_decref(request);
    return error == -EINVAL ? show_notice("usage", command->usage) : error;
}

static int show_commands(void) {
    for (size_t i = 0; i < COMMAND_COUNT; i++) co_try show_notice("usage", commands[i].usage);
    return 0;
}

/* Returns as read_keyboard does. It may be called again after a line that was not fit to send. */
static co_async int obey_lines(struct client *client, coax_stream *keyboard) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    for (coax_view line; co_try co_await read_typed_line(keyboard, &line);) {
        if (strncmp(line.data, byte_order_mark, strlen(byte_order_mark)) == 0)
            skip(&line, strlen(byte_order_mark));
        skip(&line, strspn(line.data, " "));
        if (!line.size) continue;
        const struct command *command = find_command(take_word(&line));
        if (!command) co_try show_commands();
        else if (!command->op) return QUIT;
        else co_try co_await obey(client, command, line, keyboard);
    }
    return END_OF_INPUT;
}

co_async int read_keyboard(struct client *client) {
    coax_stream *keyboard;
    co_try coax_adopt(&keyboard, STDIN_FILENO);
    co_defer co_await coax_close(keyboard);
    for (;;) {
        int result = co_await obey_lines(client, keyboard);
        if (result == -EILSEQ) co_try show_notice("not sent", "that is not UTF-8");
        else if (result == -EMSGSIZE) co_try show_notice("not sent", "that is too long");
        else return result;
    }
}
