#include "clients/redis/command.h"

#include <hiredis/hiredis.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    COMMAND_SIZE_MAX = 1024 * 1024 * 1024,
    FRAMING_SIZE_MAX = sizeof "$1073741824\r\n\r\n",
    ARGUMENTS_ON_STACK = 16,
};

#define RULE(name, word, effect)                                                                   \
    { sizeof(name) - 1, effect, name, word }

/* A rule with a word applies only if that is among the arguments. The first that applies decides.
 */
static const struct rule {
    unsigned size;
    enum effect effect;
    const char *name, *word;
} rules[] = {
    RULE("PING", NULL, PINGS),

    RULE("BLMOVE", NULL, BLOCKS),
    RULE("BLMPOP", NULL, BLOCKS),
    RULE("BLPOP", NULL, BLOCKS),
    RULE("BRPOP", NULL, BLOCKS),
    RULE("BRPOPLPUSH", NULL, BLOCKS),
    RULE("BZMPOP", NULL, BLOCKS),
    RULE("BZPOPMAX", NULL, BLOCKS),
    RULE("BZPOPMIN", NULL, BLOCKS),
    RULE("XREAD", "BLOCK", BLOCKS),
    RULE("XREADGROUP", "BLOCK", BLOCKS),

    RULE("MULTI", NULL, BEGINS_TRANSACTION),
    RULE("EXEC", NULL, ENDS_TRANSACTION),
    RULE("DISCARD", NULL, ENDS_TRANSACTION),
    RULE("WATCH", NULL, WATCHES),
    RULE("UNWATCH", NULL, UNWATCHES),

    RULE("SUBSCRIBE", NULL, SUBSCRIBES),
    RULE("PSUBSCRIBE", NULL, SUBSCRIBES),
    RULE("SSUBSCRIBE", NULL, SUBSCRIBES),
    RULE("UNSUBSCRIBE", NULL, SUBSCRIBES),
    RULE("PUNSUBSCRIBE", NULL, SUBSCRIBES),
    RULE("SUNSUBSCRIBE", NULL, SUBSCRIBES),

    RULE("ASKING", NULL, CHANGES_CONNECTION),
    RULE("AUTH", NULL, CHANGES_CONNECTION),
    RULE("CLIENT", "CACHING", CHANGES_CONNECTION),
    RULE("CLIENT", "NO-EVICT", CHANGES_CONNECTION),
    RULE("CLIENT", "NO-TOUCH", CHANGES_CONNECTION),
    RULE("CLIENT", "SETINFO", CHANGES_CONNECTION),
    RULE("CLIENT", "SETNAME", CHANGES_CONNECTION),
    RULE("CLIENT", "TRACKING", CHANGES_CONNECTION),
    RULE("QUIT", NULL, CHANGES_CONNECTION),
    RULE("READONLY", NULL, CHANGES_CONNECTION),
    RULE("READWRITE", NULL, CHANGES_CONNECTION),
    RULE("RESET", NULL, CHANGES_CONNECTION),
    RULE("SELECT", NULL, CHANGES_CONNECTION),
    /* These wait for their own connection's writes. */
    RULE("WAIT", NULL, CHANGES_CONNECTION),
    RULE("WAITAOF", NULL, CHANGES_CONNECTION),

    RULE("CLIENT", "REPLY", BREAKS_PROTOCOL),
    RULE("HELLO", NULL, BREAKS_PROTOCOL),
    RULE("MONITOR", NULL, BREAKS_PROTOCOL),
    RULE("PSYNC", NULL, BREAKS_PROTOCOL),
    RULE("REPLCONF", NULL, BREAKS_PROTOCOL),
    RULE("SCRIPT", "DEBUG", BREAKS_PROTOCOL),
    RULE("SYNC", NULL, BREAKS_PROTOCOL),
    /* Redis takes these for HTTP, and hangs up. */
    RULE("HOST:", NULL, BREAKS_PROTOCOL),
    RULE("POST", NULL, BREAKS_PROTOCOL),
};

static bool spells(const coax_redis_value *argument, const char *word, size_t size) {
    return argument->size == size && argument->type == COAX_REDIS_STRING &&
           strncasecmp(argument->data, word, size) == 0;
}

static bool applies(const struct rule *rule, const coax_redis_value *arguments, size_t count) {
    if (!spells(arguments, rule->name, rule->size)) return false;
    for (size_t i = 1; rule->word && i < count; i++)
        if (spells(&arguments[i], rule->word, strlen(rule->word))) return true;
    return !rule->word;
}

static const struct rule *find_rule(const coax_redis_value *arguments, size_t count) {
    /* GET, SET and DEL need not go through the list. */
    if (arguments->size < sizeof "PING" - 1) return NULL;
    for (const struct rule *rule = rules; rule < rules + sizeof rules / sizeof *rules; rule++)
        if (applies(rule, arguments, count)) return rule;
    return NULL;
}

struct digits {
    char text[32];
};

static void print_real(struct digits *out, double real) {
    (void)snprintf(out->text, sizeof out->text, "%.15g", real);
    if (strtod(out->text, NULL) != real) (void)snprintf(out->text, sizeof out->text, "%.17g", real);
    char *comma_of_locale = strchr(out->text, ',');
    if (comma_of_locale) *comma_of_locale = '.';
}

/* The data is NULL for a value that cannot be sent. */
static coax_view text_of(const coax_redis_value *value, struct digits *digits) {
    switch (value->type) {
    case COAX_REDIS_STRING: return (coax_view){value->size ? value->data : "", value->size};
    case COAX_REDIS_INTEGER:
        (void)snprintf(digits->text, sizeof digits->text, "%" PRId64, value->integer);
        break;
    case COAX__REDIS_UNSIGNED:
        (void)snprintf(digits->text, sizeof digits->text, "%" PRIu64, (uint64_t)value->integer);
        break;
    case COAX_REDIS_REAL: print_real(digits, value->real); break;
    default: return (coax_view){NULL, 0};
    }
    return (coax_view){digits->text, strlen(digits->text)};
}

/* Each has room for all the arguments. */
struct workspace {
    const char **texts;
    size_t *sizes;
    struct digits *digits;
};

static int format_in(struct workspace space, struct command *out, const coax_redis_value *arguments,
                     size_t count, coax_redis_error *error) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        coax_view text = text_of(&arguments[i], &space.digits[i]);
        if (!text.data)
            return coax__redis_explain(error, -EINVAL,
                                       "an argument is NULL, nil, an array or an error");
        if (text.size > COMMAND_SIZE_MAX ||
            (total += text.size + FRAMING_SIZE_MAX) > COMMAND_SIZE_MAX)
            return coax__redis_explain(error, -EMSGSIZE, "the command is larger than 1 GiB");
        space.texts[i] = text.data;
        space.sizes[i] = text.size;
    }
    long long size = redisFormatCommandArgv(&out->bytes, (int)count, space.texts, space.sizes);
    if (size < 0) return -ENOMEM;
    out->size = (size_t)size;
    return 0;
}

static int format(struct command *out, const coax_redis_value *arguments, size_t count,
                  coax_redis_error *error) {
    const char *texts[ARGUMENTS_ON_STACK];
    size_t sizes[ARGUMENTS_ON_STACK];
    struct digits digits[ARGUMENTS_ON_STACK];
    if (count <= ARGUMENTS_ON_STACK)
        return format_in((struct workspace){texts, sizes, digits}, out, arguments, count, error);
    struct workspace space = {calloc(count, sizeof *texts), calloc(count, sizeof *sizes),
                              calloc(count, sizeof *digits)};
    int result = space.texts && space.sizes && space.digits
                     ? format_in(space, out, arguments, count, error)
                     : -ENOMEM;
    free(space.texts);
    free(space.sizes);
    free(space.digits);
    return result;
}

int coax__redis_format_subscription(struct command *out, const char *name,
                                    const coax_redis_value *channels, size_t count,
                                    coax_redis_error *error) {
    *out = (struct command){.replies = count, .effect = SUBSCRIBES, .name = name};
    if (!count) return coax__redis_explain(error, -EINVAL, "%s needs a channel", name);
    FILE *all = open_memstream(&out->bytes, &out->size);
    if (!all) return -ENOMEM;
    int result = 0;
    for (size_t i = 0; i < count && !result; i++) {
        struct command one = {0};
        result = format(&one, (coax_redis_value[]){coax__redis_text(name), channels[i]}, 2, error);
        if (!result && fwrite(one.bytes, 1, one.size, all) != one.size) result = -ENOMEM;
        free(one.bytes);
    }
    return fclose(all) ? -ENOMEM : result;
}

static bool is_large(const coax_redis_value *arguments, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += arguments[i].size;
    return size > SMALL_COMMAND_SIZE_MAX;
}

static co_async int format_on_pool(struct command *out, const coax_redis_value *arguments,
                                   size_t count, coax_redis_error *error) {
    /* The array may be a temporary of a loop that spawns calls. */
    coax_redis_value *copy = calloc(count, sizeof *copy);
    if (!copy) return -ENOMEM;
    co_defer free(copy);
    memcpy(copy, arguments, count * sizeof *copy);
    int result;
    co_offload { result = format(out, copy, count, error); }
    return result;
}

co_async int coax__redis_format(struct command *out, const coax_redis_value *arguments,
                                size_t count, coax_redis_error *error) {
    *out = (struct command){.replies = 1};
    if (!count) return coax__redis_explain(error, -EINVAL, "the command is empty");
    const struct rule *rule = find_rule(arguments, count);
    out->effect = rule ? rule->effect : PLAIN;
    out->name = rule ? rule->name : NULL;
    if (out->effect == SUBSCRIBES)
        return coax__redis_format_subscription(out, out->name, arguments + 1, count - 1, error);
    if (rule && rule->effect == BREAKS_PROTOCOL)
        return coax__redis_explain(error, -EINVAL,
                                   "%s%s%s is not supported: it changes how the server replies",
                                   rule->name, rule->word ? " " : "", rule->word ? rule->word : "");
    if (is_large(arguments, count)) return co_await format_on_pool(out, arguments, count, error);
    return format(out, arguments, count, error);
}
