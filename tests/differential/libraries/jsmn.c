/* Parses every prefix of a JSON text. */
#include "common.h"

#include <jsmn.h>

static void exercise(void) {
    const char text[] = "{\"a\": [1, -2.5e3, true, null], \"b\\u00e9\\n\": {\"c\": [[], {}]}} ]";
    for (size_t length = 0; length < sizeof text; length++) {
        jsmn_parser parser;
        jsmntok_t tokens[16] = {0};
        jsmn_init(&parser);
        printf("%d\n", jsmn_parse(&parser, text, length, tokens, sizeof tokens / sizeof *tokens));
        print_digest("tokens", tokens, sizeof tokens);
    }
}

int main(void) { exercise(); }
