#include "clients/sql/placeholders.h"

#include "clients/sql/driver.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_verb_that_changes_rows(const char *word, size_t size) {
    static const char *const verbs[] = {"insert", "update", "delete", "replace"};
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++)
        if (size == strlen(verbs[i]) && !strncasecmp(word, verbs[i], size)) return true;
    return false;
}

size_t coax__sql_most_placeholders(const char *text) {
    size_t dollars = 0;
    for (; *text; text++) dollars += *text == '$';
    return dollars;
}

static int refuse_foreign(coax_sql_error *error) {
    return coax__sql_fail(error, -EINVAL, "42601", "placeholders are $1, $2..., not ? or $0");
}

int coax__sql_rewrite(char *text, enum sql_syntax syntax, struct placeholders *found,
                      size_t *numbers, coax_sql_error *error) {
    *found = (struct placeholders){0};
    char previous = '\0'; /* the first character of the last token */
    for (size_t size; *text; text += size) {
        if ((size = coax__sql_size_of_blank(text, syntax))) continue;
        size = coax__sql_size_of_token(text, syntax);
        if (!previous) found->changes_rows = is_verb_that_changes_rows(text, size);
        found->has_more |= previous == ';' && *text != ';';
        if (*text == '?') return refuse_foreign(error);
        bool is_qualified = previous == '.' && text[-1] == '.';
        previous = *text;
        if (*text != '$' || size == 1 || is_qualified || strspn(text + 1, "0123456789") != size - 1)
            continue;
        size_t number = strtoul(text + 1, NULL, 10);
        if (!number) return refuse_foreign(error);
        if (number > found->highest) found->highest = number;
        if (numbers) numbers[found->count] = number;
        found->count++;
        memset(text, ' ', size);
        *text = '?';
    }
    return 0;
}

int coax__sql_check_count(const struct placeholders *found, size_t count, coax_sql_error *error) {
    if (found->highest == count) return 0;
    return coax__sql_fail(error, -EINVAL, "07001", "the statement takes %zu values, not %zu",
                          found->highest, count);
}
