/* Plain generators, which need no loop. */
#include "scenario.h"

struct word {
    const int number;
    char text[200];
};

struct tree {
    const struct tree *left, *right;
    int value;
};

static co_generator int count_to(int limit) {
    note("(");
    co_defer note(")");
    for (int n = 1; n <= limit; n++) co_yield n;
}

static co_generator const char *pieces(const char *text) {
    char piece[2] = "";
    for (; *text; text++) {
        if (*text == '.') return;
        co_try(*text == '!' ? -EINVAL : 0);
        piece[0] = *text;
        co_yield piece;
    }
}

static co_generator struct word words(void) {
    long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8,
         i = 9; /* more than a small frame */
    co_yield (struct word){noted("", 1), "one"};
    co_yield (struct word){(int)(a + b + c + d + e + f + g + h + i), "sum"};
}

static co_generator int walk(const struct tree *tree) {
    if (!tree) return;
    co_for (int value, walk(tree->left)) co_yield value;
    co_yield tree->value;
    co_for (int value, walk(tree->right)) co_yield value;
}

static int find(int wanted) {
    co_for (int n, count_to(5)) {
        co_defer note(".");
        if (n == 1) continue;
        if (n == wanted) return n;
        if (n == 3) break;
    }
    return 0;
}

static void leaving_early(void) {
    CHECK_EQ(2, find(2));
    CHECK_EVENTS("(..)");
    CHECK_EQ(0, find(9));
    CHECK_EVENTS("(...)");
}

static int spell(const char *text) {
    co_try co_for (const char *piece, pieces(text)) note(piece);
    return 1;
}

static void statuses(void) {
    CHECK_EQ(1, spell("ab.c"));
    CHECK_EQ(-EINVAL, spell("de!f"));
    int status = 1;
    co_for (const char *piece, pieces("g!"), &status) note(piece);
    CHECK_EQ(-EINVAL, status);
    co_for (const char *piece, pieces("h!"), &status) {
        note(piece);
        break;
    }
    CHECK_EQ(0, status);
    CHECK_EVENTS("abdegh");
}

static void values(void) {
    double sum = 0;
    int n = 3;
    co_for (const double each, count_to(n)) sum += each / 2;
    CHECK(sum == 3.0);
    co_for (struct word word, words()) sum += word.number + (double)strlen(word.text);
    CHECK(sum == 55.0);
    const struct tree leaves[] = {{.value = 1}, {.value = 3}};
    int digits = 0;
    co_for (int value, walk(&(struct tree){&leaves[0], &leaves[1], 2}))
        digits = 10 * digits + value;
    CHECK_EQ(123, digits);
    events[0] = '\0';
}

static void pulled(void) {
    co_generator int (*source)(int) = count_to;
    struct {
        coax_iterator(int) numbers;
        coax_iterator(const char *) letters;
    } zip = {co_begin(source(9)), co_begin(pieces("xy!"))};
    CHECK_EVENTS(""); /* nothing has run yet */
    int number = 0;
    const char *letter;
    while (coax_next(zip.letters, &letter) > 0 && coax_next(zip.numbers, &number) > 0) note(letter);
    CHECK_EQ(2, number);
    CHECK_EQ(-EINVAL, coax_next(zip.letters, &letter));
    coax_stop(zip.letters);
    coax_stop(zip.numbers);
    CHECK_EVENTS("(xy)");
    coax_iterator(int) unused = co_begin(count_to(1));
    coax_stop(unused);
    CHECK_EVENTS("");
}

int main(void) {
    leaving_early();
    statuses();
    values();
    pulled();
}
