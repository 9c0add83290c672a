/* Choosing among cases. One pass looks at them all without touching any, and then a single one is
 * carried out, here or by the partner who ends the wait. */
#include "platform/platform.h"
#include "sync/channel.h"
#include "sync/ticker.h"

#include <coax/clock.h>
#include <coax/scope.h>

#include <errno.h>
#include <limits.h>

#define WEYL_STEP 0x9e3779b9U

/* Each candidate has a random ticket, and the highest wins. */
struct draw {
    uint32_t ticket;
    int winner; /* -1 while there is no candidate */
};

struct times {
    struct draw soonest;
    int64_t deadline; /* of the soonest */
    int64_t now;      /* 0 until a case needs it */
    bool has_time, has_ticker, has_bad_ticker, has_null_channel;
};

struct survey {
    struct draw ready;
    size_t open, closed;                /* channel cases that are not ready, and never will be */
    const struct coax__sharing *shared; /* NULL unless one of their channels is */
};

#ifdef COAX__BARE_METAL
static uint32_t random_state;
#else
static _Thread_local uint32_t random_state;
#endif

coax_case coax_on_deadline(int64_t when) {
    return (coax_case){.kind = COAX__TIME_CASE, .u.when = when};
}

coax_case coax_on_tick(coax_ticker *ticker) {
    return (coax_case){.kind = COAX__TICK_CASE, .u.ticker = ticker};
}

/* Threads that started alike would choose alike. Those that race here only share a seed. */
static COAX__COLD uint32_t new_seed(void) {
    static uint32_t last;
    uint32_t seed = __atomic_load_n(&last, __ATOMIC_RELAXED) + 0x632be5abU;
    __atomic_store_n(&last, seed, __ATOMIC_RELAXED);
    return seed;
}

void coax__seed_selects(uint32_t seed) { random_state = seed | 1; }

/* A Weyl sequence through most of MurmurHash3's finaliser. */
static inline uint32_t random_at(uint32_t start, uint32_t steps) {
    uint32_t bits = start + steps * WEYL_STEP;
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    return (bits ^ bits >> 13) * 0xc2b2ae35U;
}

static inline uint32_t next_random(void) {
    random_state = (random_state ? random_state : new_seed()) + WEYL_STEP;
    return random_at(random_state, 0);
}

static inline void enter(struct draw *draw, uint32_t seed, int index) {
    uint32_t ticket = random_at(seed, (uint32_t)index);
    draw->winner = ticket >= draw->ticket ? index : draw->winner;
    draw->ticket = ticket >= draw->ticket ? ticket : draw->ticket;
}

static void weigh_time(struct times *times, int64_t when, uint32_t seed, int index) {
    if (when < times->deadline) {
        times->deadline = when;
        times->soonest.ticket = 0;
    }
    if (when == times->deadline) enter(&times->soonest, seed, index);
}

static bool has_come(struct times *times, int64_t when) {
    if (!times->now) times->now = coax_now();
    return when <= times->now;
}

static bool survey_ticker(struct times *times, coax_ticker *ticker) {
    times->has_ticker = true;
    times->has_bad_ticker |= coax__start_ticker(ticker) < 0;
    return (!ticker->turn.is_locked || ticker->is_passed_over) && has_come(times, ticker->next);
}

/* For a case without a channel. Returns whether it is ready. */
static bool survey_time(struct times *times, const coax_case *which, uint32_t seed, int index) {
    if (which->kind < COAX__TIME_CASE) {
        times->has_null_channel |= which->kind != COAX__SEND_CASE || which->u.item; /* not zeroed */
        return false;
    }
    times->has_time = true;
    if (which->kind == COAX__TICK_CASE) return survey_ticker(times, which->u.ticker);
    int64_t when = which->u.when;
    if (when == COAX_NEVER) return false;
    weigh_time(times, when, seed, index);
    return has_come(times, when);
}

static inline struct survey survey_cases(const coax_case *cases, int count, struct times *times,
                                         const coax__context *cx) {
    struct survey survey = {.ready.winner = -1};
    uint32_t seed = next_random();
    for (int i = 0; i < count; i++) {
        const coax_case *which = &cases[i];
        coax__channel *channel = which->channel;
        if (COAX__UNLIKELY(!channel)) {
            if (survey_time(times, which, seed, i)) enter(&survey.ready, seed, i);
            continue;
        }
        int state;
        if (coax__is_own(channel, cx)) {
            state = coax__state_of_case(which, NULL);
        } else if (coax__is_shared(channel)) {
            survey.shared = channel->shared;
            state = channel->shared->state_of_case(which);
        } else {
            coax__check_channel(channel);
            state = coax__state_of_case(which, NULL);
        }
        if (state == 0) enter(&survey.ready, seed, i);
        survey.open += state != -EPIPE;
        survey.closed += state == -EPIPE;
    }
    return survey;
}

static inline int error_of(const struct survey *survey, const struct times *times) {
    if (times->has_bad_ticker) return -EINVAL;
    if (survey->open) return 0;
    return times->has_time && !times->has_null_channel && !survey->closed ? 0 : -EPIPE;
}

/* Returns the index, or -EAGAIN if another thread got to the channel first. */
static inline int carry_out(const coax_case *cases, int index) {
    const coax_case *which = &cases[index];
    if (which->channel) return coax__try_case(which) ? -EAGAIN : index;
    if (which->kind == COAX__TICK_CASE) coax__take_ticks(which->u.ticker, coax_now());
    return index;
}

/* Of cases on one channel, a partner carries out the one that joined its line first. */
static size_t draw_first_in_line(const coax_case *cases, size_t count) {
    size_t first;
    do first = (size_t)((uint64_t)next_random() * count >> 32);
    while (!cases[first].channel);
    return first;
}

static co_async int coax__wait_until(coax_case *cases, size_t count, size_t first, bool is_shared,
                                     int64_t deadline, int soonest) {
    int result;
    co_timeout (COAX_NEVER) {
        coax_set_deadline(co_this_scope, deadline);
        result = co_await coax__wait_for_cases(cases, count, first, is_shared);
    } else {
        if (result == -ETIMEDOUT) result = soonest;
    }
    return result;
}

/* What a select does next: ends with `result`, or with -EAGAIN waits as the rest says. */
struct plan {
    int result, soonest;
    int64_t deadline;
    size_t count, first; /* of the cases to offer: none if there are only times */
    bool is_shared, has_ticker;
};

static inline struct plan try_select(const coax_case *cases, size_t count,
                                     const coax__context *cx) {
    if (count > INT_MAX) return (struct plan){.result = -EINVAL};
    for (bool may_spin = true;;) {
        struct times times = {.deadline = COAX_NEVER};
        struct survey survey = survey_cases(cases, (int)count, &times, cx);
        int result = error_of(&survey, &times);
        if (result) return (struct plan){.result = result};
        if (survey.ready.winner >= 0) {
            result = carry_out(cases, survey.ready.winner);
            if (result != -EAGAIN) return (struct plan){.result = result};
        } else if (survey.shared && may_spin && survey.shared->watch_cases(cases, count)) {
            may_spin = false;
        } else {
            return (struct plan){.result = -EAGAIN,
                                 .soonest = times.soonest.winner,
                                 .deadline = times.deadline,
                                 .count = survey.open ? count : 0,
                                 .first = survey.open ? draw_first_in_line(cases, count) : 0,
                                 .is_shared = survey.shared,
                                 .has_ticker = times.has_ticker};
        }
    }
}

/* A wait that gives -EAGAIN has not suspended. */
static inline co_async int coax__follow_plan(coax_case *cases, size_t count, struct plan plan) {
    while (plan.result == -EAGAIN) {
        int result =
            plan.deadline == COAX_NEVER
                ? co_await coax__wait_for_cases(cases, plan.count, plan.first, plan.is_shared)
                : co_await coax__wait_until(cases, plan.count, plan.first, plan.is_shared,
                                            plan.deadline, plan.soonest);
        if (result != -EAGAIN) return result;
        plan = try_select(cases, count, coax__cx);
    }
    return co_await coax__conclude(plan.result);
}

/* A select's wait for ticks. The first ticker to be due ends it, and stays locked for the select.
 */
struct vigil {
    coax_scope *scope;
    const coax_case *due;
};

static co_async void coax__wait_in_ticker(const coax_case *which, struct vigil *vigil) {
    coax_ticker *ticker = which->u.ticker;
    if (co_await coax_mutex_lock(&ticker->turn) < 0) return;
    co_await coax__await_tick(ticker);
    if (coax_cancelled()) coax__pass_over(ticker);
    else vigil->due = which;
    coax_cancel(vigil->scope);
}

/* A deadline ends the wait a turn sooner than a tick can, also one that was due before it. */
static int carry_out_soonest(const coax_case *cases, int count, int timed_out) {
    struct times times = {.deadline = COAX_NEVER};
    uint32_t seed = next_random();
    weigh_time(&times, cases[timed_out].u.when, seed, timed_out);
    for (int i = 0; i < count; i++)
        if (cases[i].kind == COAX__TICK_CASE && survey_ticker(&times, cases[i].u.ticker))
            weigh_time(&times, cases[i].u.ticker->next, seed, i);
    return times.has_bad_ticker ? -EINVAL : carry_out(cases, times.soonest.winner);
}

static int take_due_tick(const coax_case *cases, const coax_case *due) {
    co_defer coax_mutex_unlock(&due->u.ticker->turn);
    co_try coax__start_ticker(due->u.ticker);
    return carry_out(cases, (int)(due - cases));
}

/* A child stands in each ticker's line, so that the cases keep their places in the channels'. */
static co_async int coax__follow_plan_with_tickers(coax_case *cases, size_t count,
                                                   struct plan plan) {
    struct vigil vigil = {0};
    int result;
    co_scope {
        vigil.scope = co_this_scope;
        for (size_t i = 0; i < count; i++)
            if (cases[i].kind == COAX__TICK_CASE) co_spawn coax__wait_in_ticker(&cases[i], &vigil);
        result = co_await coax__follow_plan(cases, count, plan);
        coax_cancel(vigil.scope);
    }
    if (vigil.due && result == -ECANCELED && !coax_cancelled())
        return take_due_tick(cases, vigil.due);
    if (vigil.due) coax__pass_over(vigil.due->u.ticker);
    if (result == -ECANCELED) return coax_cancelled();
    bool has_timed_out = result >= 0 && cases[result].kind == COAX__TIME_CASE;
    return has_timed_out ? carry_out_soonest(cases, (int)count, result) : result;
}

co_async int coax_select_among(coax_case *cases, size_t count) {
    if (coax__cx->scope->status) return co_await coax_checkpoint();
    struct plan plan = try_select(cases, count, coax__cx);
    if (plan.result != -EAGAIN) return co_await coax__conclude(plan.result);
    if (plan.has_ticker) return co_await coax__follow_plan_with_tickers(cases, count, plan);
    return co_await coax__follow_plan(cases, count, plan);
}
