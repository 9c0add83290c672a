/* Channels between threads: their contract, and that no race loses or repeats an item. */
#include "loops-support.h"

enum { PRODUCERS = THREADS / 2, ITEMS_EACH = 400, CHANNELS = 2 };

/* Larger than a pointer, and with a payload that only the channel makes visible. */
struct item {
    int producer, number;
    int *payload;
};

static co_async void contract_on_one_thread(size_t capacity) {
    coax_channel(size_t) numbers = coax_channel_new_shared(size_t, capacity);
    size_t number, sent = 0, received = 0;
    for (int lap = 0; lap < 5; lap++) {
        CHECK_EQ(-EAGAIN, coax_channel_try_receive(numbers, &number));
        while (coax_channel_try_send(numbers, sent) == 0) sent++;
        CHECK_EQ(capacity, sent - received);
        co_timeout (MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_channel_send(numbers, UNSET)); }
        co_timeout (0) { CHECK_EQ(-ETIMEDOUT, co_await coax_channel_receive(numbers, &number)); }
        co_scope {
            for (int i = 0; i < 4; i++) co_spawn coax_channel_send(numbers, sent++);
            while (received < sent) {
                CHECK_EQ(0, co_await coax_channel_receive(numbers, &number));
                CHECK_EQ(received++, number);
            }
        }
    }
    CHECK_EQ(-EDEADLK, coax_channel_send_blocking(numbers, 1));
    CHECK_EQ(-EDEADLK, coax_channel_receive_blocking(numbers, &number));

    while (coax_channel_try_send(numbers, sent) == 0) sent++;
    int late, end;
    co_scope {
        late = co_spawn coax_channel_send(numbers, UNSET);
        end = co_spawn coax_select(coax_on_close(numbers));
        coax_channel_close(numbers);
        while (co_await coax_channel_receive(numbers, &number) == 0) CHECK_EQ(received++, number);
    }
    CHECK_EQ(-EPIPE, late);
    CHECK_EQ(0, end);
    CHECK_EQ(sent, received);
    coax_channel_free(numbers);
}

static co_async void select_mixes_kinds(void) {
    coax_loops *loops = started(1);
    coax_channel(int) shared = coax_channel_new_shared(int, 0);
    coax_channel(int) local = coax_channel_new(int, 0);
    int number = 0, chosen;
    CHECK_EQ(2,
             co_await coax_select(coax_on_send(shared, &number), coax_on_receive(shared, &number),
                                  coax_on_deadline(coax_now() + MS)));
    coax_case cases[] = {coax_on_receive(local, &number), coax_on_receive(shared, &number)};
    co_scope {
        chosen = co_spawn coax_select_among(cases, 2);
        CHECK_EQ(0, coax_channel_try_send(local, 7));
        CHECK_EQ(-EAGAIN, coax_channel_try_send(shared, 8));
    }
    CHECK_EQ(0, chosen);
    CHECK_EQ(7, number);
    CHECK_EQ(0, coax_post(loops, 0, co_task(coax_channel_send(shared, 9))));
    CHECK_EQ(1, co_await coax_select_among(cases, 2));
    CHECK_EQ(9, number);
    co_scope {
        chosen = co_spawn coax_select_among(cases, 2);
        coax_channel_free(shared);
        coax_channel_free(local);
    }
    CHECK_EQ(-EPIPE, chosen);
    co_await finish(loops);
}

/* ASan and TSan see a sender that touches the channel after its item has gone. */
static co_async void receiver_frees_at_once(void) {
    coax_loops *loops = started(1);
    for (int i = 0; i < 500; i++) {
        coax_channel(struct item) reply = coax_channel_new_shared(struct item, i % 2);
        struct item item = {.number = i};
        CHECK_EQ(0, coax_post(loops, 0, co_task(coax_channel_send(reply, item))));
        CHECK_EQ(-EINVAL, coax_post(loops, 1, co_task(coax_channel_send(reply, item))));
        item.number = UNSET;
        CHECK_EQ(0, co_await coax_channel_receive(reply, &item));
        CHECK_EQ(i, item.number);
        coax_channel_free(reply);
    }
    co_await finish(loops);
}

/* Likewise for a receiver, which has the item once a rendezvous lets the sender go on. */
static co_async void sender_frees_at_once(void) {
    coax_loops *loops = started(1);
    uint64_t random = 1;
    for (int i = 0; i < 500; i++) {
        coax_channel(int) meeting = coax_channel_new_shared(int, 0);
        int number = UNSET;
        co_scope {
            co_spawn coax_run_on(loops, 0, co_task(coax_channel_receive(meeting, &number)));
            co_await dawdle(&random);
            CHECK_EQ(0, co_await coax_channel_send(meeting, i));
            coax_channel_free(meeting);
        }
        CHECK_EQ(i, number);
    }
    co_await finish(loops);
}

static coax_channel(int) questions, answers;

static void *answer_all(void *unused) {
    for (int number; coax_channel_receive_blocking(questions, &number) == 0;)
        CHECK_EQ(0, coax_channel_send_blocking(answers, -number));
    coax_channel_close(answers);
    return unused;
}

static co_async void plain_thread_blocks(size_t capacity) {
    questions = coax_channel_new_shared(int, capacity);
    answers = coax_channel_new_shared(int, capacity);
    pthread_t thread;
    CHECK_EQ(0, pthread_create(&thread, NULL, answer_all, NULL));
    int number = 1;
    for (int i = 0; i < 1000; i++) {
        CHECK_EQ(0, co_await coax_channel_send(questions, i));
        CHECK_EQ(0, co_await coax_channel_receive(answers, &number));
        CHECK_EQ(-i, number);
    }
    coax_channel_close(questions);
    CHECK_EQ(-EPIPE, co_await coax_channel_receive(answers, &number));
    coax_channel_free(answers);
    CHECK_EQ(0, pthread_join(thread, NULL));
    coax_channel_free(questions);
}

static void blocking_needs_a_shared_channel(void) {
    coax_channel(int) local = coax_channel_new(int, 1);
    int number;
    CHECK_EQ(0, coax_channel_send_blocking(local, 1));
    CHECK_EQ(-EDEADLK, coax_channel_send_blocking(local, 2));
    CHECK_EQ(0, coax_channel_receive_blocking(local, &number));
    CHECK_EQ(-EDEADLK, coax_channel_receive_blocking(local, &number));
    coax_channel_free(local);
}

/* The stress */

static coax_channel(struct item) channels[CHANNELS];
static int payloads[PRODUCERS][ITEMS_EACH];

/* Each returns the channel that it used, or an error. */
static co_async int offer(struct item item, unsigned way) {
    if (way == 0) return coax_channel_try_send(channels[0], item);
    if (way == 1) return co_await coax_channel_send(channels[0], item);
    return co_await coax_select(coax_on_send(channels[0], &item), coax_on_send(channels[1], &item));
}

static co_async int take(struct item *item, unsigned way) {
    if (way == 0) return coax_channel_try_receive(channels[0], item);
    if (way == 1) return co_await coax_channel_receive(channels[0], item);
    return co_await coax_select(coax_on_receive(channels[0], item),
                                coax_on_receive(channels[1], item));
}

/* Without interruptions, nothing would repair a lost wake-up. */
static co_async int attempt(coax_task *operation, const int *result, uint64_t *random,
                            bool interrupts) {
    co_scope {
        co_spawn coax_join(operation);
        if (interrupts && next_random(random, 2)) co_await interrupt(co_this_scope, random);
    }
    CHECK(*result >= 0 || *result == -EAGAIN || *result == -EPIPE ||
          (interrupts && (*result == -ECANCELED || *result == -ETIMEDOUT)));
    return *result;
}

static co_async void produce(int producer, bool interrupts) {
    uint64_t random = (uint64_t)producer;
    for (int number = 0, result; number < ITEMS_EACH;) {
        payloads[producer][number] = 1;
        struct item item = {producer, number, &payloads[producer][number]};
        coax_task *send = co_task(result = offer(item, next_random(&random, 3)));
        number += co_await attempt(send, &result, &random, interrupts) >= 0;
    }
}

static co_async void consume(uint64_t random, bool interrupts) {
    int next_at_least[CHANNELS][PRODUCERS] = {0};
    for (;;) {
        struct item item;
        int result;
        unsigned way = next_random(&random, 3);
        int from =
            co_await attempt(co_task(result = take(&item, way)), &result, &random, interrupts);
        if (from == -EPIPE && way == 2) return;
        if (from < 0) continue;
        CHECK(item.number >= next_at_least[from][item.producer]);
        next_at_least[from][item.producer] = item.number + 1;
        CHECK_EQ(2, ++*item.payload);
    }
}

static co_async void every_item_arrives_once(size_t capacity, bool interrupts) {
    coax_loops *loops = started(THREADS);
    for (int i = 0; i < CHANNELS; i++) channels[i] = coax_channel_new_shared(struct item, capacity);
    for (int i = PRODUCERS; i < THREADS; i++)
        CHECK_EQ(0, coax_post(loops, i, co_task(consume((uint64_t)i, interrupts))));
    co_scope {
        for (int i = 0; i < PRODUCERS; i++)
            co_spawn coax_run_on(loops, i, co_task(produce(i, interrupts)));
    }
    for (int i = 0; i < CHANNELS; i++) coax_channel_close(channels[i]);
    co_await finish(loops);
    for (int i = 0; i < CHANNELS; i++) coax_channel_free(channels[i]);
    for (int i = 0; i < PRODUCERS; i++)
        for (int number = 0; number < ITEMS_EACH; number++) CHECK_EQ(2, payloads[i][number]);
}

static co_async long send_until_closed(coax_channel(int) numbers) {
    long sent = 0;
    while (co_await coax_channel_send(numbers, 1) == 0) sent++;
    return sent;
}

static co_async void close_races_with_sends(void) {
    enum { SENDERS = 3 };
    coax_loops *loops = started(SENDERS);
    for (int round = 0; round < 100; round++) {
        coax_channel(int) numbers = coax_channel_new_shared(int, round % 9);
        long sent[SENDERS];
        long received = 0;
        co_scope {
            for (int i = 0; i < SENDERS; i++)
                co_spawn coax_run_on(loops, i, co_task(sent[i] = send_until_closed(numbers)));
            for (int number; co_await coax_channel_receive(numbers, &number) == 0;)
                if (received++ == round) coax_channel_close(numbers);
        }
        CHECK_EQ(sent[0] + sent[1] + sent[2], received);
        coax_channel_free(numbers);
    }
    co_await finish(loops);
}

int main(void) {
    static const size_t capacities[] = {0, 1, 3, 64};
    for (size_t i = 0; i < sizeof capacities / sizeof *capacities; i++) {
        RUN(contract_on_one_thread(capacities[i]));
        RUN(plain_thread_blocks(capacities[i]));
        RUN(every_item_arrives_once(capacities[i], false));
        RUN(every_item_arrives_once(capacities[i], true));
    }
    RUN(select_mixes_kinds());
    RUN(receiver_frees_at_once());
    RUN(sender_frees_at_once());
    RUN(close_races_with_sends());
    blocking_needs_a_shared_channel();
}
