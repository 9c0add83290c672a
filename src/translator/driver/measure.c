#include "measure.h"

#include "scratch.h"

#include <stdlib.h>
#include <string.h>

static const char marker[] = "\"coax-fact ";

bool fact_is(const struct fact *fact, const char *kinds) {
    return strstr(kinds, fact->kind) != NULL; /* no kind is part of another */
}

static const char *take_until(const char **text, const char *stops) {
    size_t length = strcspn(*text, stops);
    char *word = memcpy(driver_allocate(length + 1), *text, length);
    *text += length + ((*text)[length] != '\0');
    return word;
}

/* Assemblers differ in what they put before a constant. */
static size_t take_number(const char **text) {
    const char *word = take_until(text, " ");
    return (size_t)strtoull(word + strspn(word, "$#"), NULL, 0);
}

static struct fact parse_fact(const char *text, size_t unit) {
    struct fact fact = {.unit = unit};
    fact.order = (unsigned)take_number(&text);
    fact.kind = take_until(&text, " ");
    fact.function = take_until(&text, " ");
    fact.name = take_until(&text, " ");
    fact.size = take_number(&text);
    fact.alignment = take_number(&text);
    fact.line = (unsigned)take_number(&text);
    fact.file = take_until(&text, "\"");
    return fact;
}

const char *format_fact(const struct fact *fact) {
    return driver_format("%s%u %s %s %s %zu %zu %u %s\"", marker, fact->order, fact->kind,
                         fact->function, fact->name, fact->size, fact->alignment, fact->line,
                         fact->file);
}

static int compare_facts(const void *left, const void *right) {
    const struct fact *a = left;
    const struct fact *b = right;
    int by_function = strcmp(a->function, b->function);
    return by_function ? by_function : (a->order > b->order) - (a->order < b->order);
}

void parse_facts(const char *text, struct facts *facts) {
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, marker)); at++) count++;
    struct fact *items = driver_allocate((facts->count + count) * sizeof *items);
    if (facts->count) memcpy(items, facts->items, facts->count * sizeof *items);
    struct fact *added = items + facts->count;
    count = 0;
    for (const char *at = text; (at = strstr(at, marker)); at++)
        added[count++] = parse_fact(at + strlen(marker), facts->count);
    qsort(added, count, sizeof *added, compare_facts);

    facts->items = items;
    for (size_t i = 0; i < count; i++) /* inlining repeats facts */
        if (!i || added[i].order != items[facts->count - 1].order) items[facts->count++] = added[i];
}

struct outcome measure(struct source source, struct facts *facts) {
    const char *path = scratch_path("facts.s");
    struct outcome outcome = stage_translate(&source, true);
    if (!outcome.status) outcome = stage_measure(&source, path);
    if (!outcome.status) parse_facts(file_read(path).bytes, facts);
    return outcome;
}
