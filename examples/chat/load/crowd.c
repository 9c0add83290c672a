/* Making users, and connecting them. */
#include "load/load.h"

#include "common/lines.h"
#include "common/system.h"
#include "common/text.h"
#include "store/statements.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_MAX = 500, COLUMNS_MAX = 3, HOUR_MS = 3600 * 1000 };

/* Inserts as many rows as there are users. */
static co_async int insert(struct crowd *crowd, const char *head, const coax_sql_value *values,
                           size_t columns) {
    for (size_t done = 0; done < crowd->count; done += ROWS_MAX) {
        size_t rows = crowd->count - done < ROWS_MAX ? crowd->count - done : ROWS_MAX;
        struct list list = {head, "", values + done * columns, .rows = rows, .columns = columns};
        co_try co_await query_list(crowd->db, NULL, list);
    }
    return 0;
}

co_async int create_users(struct crowd *crowd) {
    coax_sql_value *values = allocate(crowd->count * COLUMNS_MAX * sizeof *values);
    co_defer free(values);
    struct token_hash *hashes = allocate(crowd->count * sizeof *hashes);
    co_defer free(hashes);
    snprintf(crowd->room, sizeof crowd->room, "load-%08x", randombytes_random());

    for (size_t i = 0; i < crowd->count; i++) {
        struct user *user = &crowd->users[i];
        snprintf(user->name, sizeof user->name, "%s-%u", crowd->room, (unsigned)i);
        hashes[i] = make_token(&user->token);
        values[2 * i] = coax_sql_value_of(user->name);
        values[2 * i + 1] = coax_sql_value_of("");
    }
    co_try co_await insert(crowd, "INSERT INTO chat_users VALUES", values, 2);

    for (size_t i = 0; i < crowd->count; i++) {
        values[3 * i] = coax_sql_bytes(&hashes[i], sizeof hashes[i]);
        values[3 * i + 1] = coax_sql_value_of(crowd->users[i].name);
        values[3 * i + 2] = coax_sql_value_of(wall_clock() + HOUR_MS);
    }
    return co_await insert(crowd, "INSERT INTO chat_tokens VALUES", values, 3);
}

co_async int put_all_in_room(struct crowd *crowd) {
    coax_sql_value *values = allocate(crowd->count * COLUMNS_MAX * sizeof *values);
    co_defer free(values);
    for (size_t i = 0; i < crowd->count; i++) {
        values[3 * i] = coax_sql_value_of(crowd->room);
        values[3 * i + 1] = coax_sql_value_of(crowd->users[i].name);
        values[3 * i + 2] = coax_sql_value_of(0);
    }
    return co_await insert(crowd, "INSERT INTO chat_members VALUES", values, 3);
}

co_async int hear(struct user *user, json_t **event) {
    json_t *line;
    co_try co_await read_line(user->server, &line);
    if (json_object_get(line, "event")) {
        *event = line;
        return 1;
    }
    co_defer json_decref(line);
    if (json_is_true(json_object_get(line, "ok"))) return 0;
    report("the server refused a request: %s", text_in(line, "error").data);
    return -EPROTO;
}

static co_async int call(struct user *user, json_t *request) {
    co_try send_line(user->server, request);
    for (json_t *event; co_try co_await hear(user, &event);) json_decref(event);
    return 0;
}

/* The ping makes sure that the server has accepted the connection. */
co_async int connect_user(size_t index, void *data) {
    struct crowd *crowd = data;
    struct user *user = &crowd->users[index];
    co_try co_await coax_connect(&user->server, crowd->address);
    return co_await call(user, json_pack("{s:s}", "op", "ping"));
}

co_async int log_in(size_t index, void *data) {
    struct user *user = &((struct crowd *)data)->users[index];
    return co_await call(user, json_pack("{s:s, s:s}", "op", "resume", "token", user->token.text));
}
