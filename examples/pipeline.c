/* A pipeline: fetch pages, a few at a time -> count their words -> add up, and show progress.
 * The channels are small, so a slow stage holds back those before it. A stage that fails cancels
 * the others. `pipeline N` makes page N fail. */
#include <coax.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAGE_COUNT = 40, FETCHES_MAX = 8 };

struct page {
    char text[64];
};

struct source {
    coax_channel(struct page) pages;
    long broken_page;
};

/* The sleep stands for a request to a server. */
static co_async int fetch(size_t number, void *data) {
    const struct source *source = data;
    co_try co_await coax_sleep((int64_t)(10 + number % 7 * 5) * COAX_MILLISECOND);
    if ((long)number == source->broken_page) return -EIO;
    struct page page;
    snprintf(page.text, sizeof page.text, "this is page %zu", number);
    return co_await coax_channel_send(source->pages, page);
}

static co_async int fetch_all(coax_channel(struct page) pages, long broken_page) {
    struct source source = {pages, broken_page};
    co_try co_await coax_run_jobs(PAGE_COUNT, FETCHES_MAX, fetch, &source);
    coax_channel_close(pages);
    return 0;
}

static co_async int count_words(coax_channel(struct page) pages, coax_channel(int) counts) {
    struct page page;
    int result;
    while ((result = co_await coax_channel_receive(pages, &page)) == 0) {
        int words = 1;
        for (const char *at = page.text; *at; at++) words += *at == ' ';
        co_try co_await coax_channel_send(counts, words);
    }
    if (result != -EPIPE) return result;
    coax_channel_close(counts);
    return 0;
}

static co_async int add_up(coax_channel(int) counts) {
    enum { COUNTED, TICKED, ENDED };
    coax_ticker ticker = {.period_ns = 25 * COAX_MILLISECOND};
    int pages = 0;
    int total = 0;
    for (;;) {
        int words;
        switch (co_try co_await coax_select(coax_on_receive(counts, &words), coax_on_tick(&ticker),
                                            coax_on_close(counts))) {
        case COUNTED:
            pages++;
            total += words;
            break;
        case TICKED: printf("%d of %d pages\n", pages, PAGE_COUNT); break;
        case ENDED: printf("%d words in %d pages\n", total, pages); return 0;
        }
    }
}

co_async int main(int argc, char **argv) {
    coax_channel(struct page) pages = coax_channel_new(struct page, 4);
    co_defer coax_channel_free(pages);
    coax_channel(int) counts = coax_channel_new(int, 0);
    co_defer coax_channel_free(counts);
    co_scope {
        co_try co_spawn fetch_all(pages, argc > 1 ? strtol(argv[1], NULL, 10) : -1);
        co_try co_spawn count_words(pages, counts);
        co_try co_spawn add_up(counts);
    }
    return 0;
}
