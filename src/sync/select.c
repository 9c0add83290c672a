/* Choosing among cases. One pass looks at them all without touching any, and then a single one is
 * carried out, here or by the partner who ends the wait. */
#include "sync/channel.h"
#include "sync/ticker.h"

#include <coax/clock.h>
#include <coax/scope.h>

#include <errno.h>
#include <limits.h>

/* One of the candidates seen so far, each as likely as any other (reservoir sampling). */
struct draw {
    uint32_t candidates;
    int chosen;
};

struct survey {
    uint32_t *random;
    struct draw ready, soonest, first_in_line;
    int64_t deadline; /* of the soonest */
    int64_t now;      /* 0 until a case needs it */
    int error;
};

coax_case coax_on_deadline(int64_t when) {
    return (coax_case){.kind = COAX__TIME_CASE, .u.when = when};
}

coax_case coax_on_tick(coax_ticker *ticker) {
    return (coax_case){.kind = COAX__TICK_CASE, .u.ticker = ticker};
}

static void enter(struct survey *survey, struct draw *draw, int index) {
    if (++draw->candidates == 1 || coax__next_random(survey->random) % draw->candidates == 0)
        draw->chosen = index;
}

static void survey_time(struct survey *survey, int64_t when, int index) {
    if (when == COAX_NEVER) return;
    if (!survey->now) survey->now = coax_now();
    if (when <= survey->now) enter(survey, &survey->ready, index);
    if (when < survey->deadline) {
        survey->deadline = when;
        survey->soonest.candidates = 0;
    }
    if (when == survey->deadline) enter(survey, &survey->soonest, index);
}

static void survey_case(struct survey *survey, const coax_case *which, int index) {
    if (which->channel) {
        int state = coax__probe_case(which);
        if (state == 0) enter(survey, &survey->ready, index);
        if (state == -EAGAIN) enter(survey, &survey->first_in_line, index);
        if (state != -EPIPE && survey->error == -EPIPE) survey->error = 0;
    } else if (which->kind == COAX__TIME_CASE) {
        survey_time(survey, which->u.when, index);
    } else if (which->kind == COAX__TICK_CASE) {
        if (coax__start_ticker(which->u.ticker) < 0) survey->error = -EINVAL;
        else survey_time(survey, which->u.ticker->next, index);
    }
}

/* A thread's own channels keep the random state, so that it needs no thread-local. Without one, it
 * is `spare`, seeded from the clock. Returns NULL if no case has a channel. */
static uint32_t *find_random_state(const coax_case *cases, size_t count, uint32_t *spare) {
    uint32_t *state = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!cases[i].channel) continue;
        if (!cases[i].channel->shared) return &cases[i].channel->random;
        state = spare;
    }
    return state;
}

static bool has_only_times(const coax_case *cases, size_t count) {
    bool has_time = false;
    for (size_t i = 0; i < count; i++) {
        bool is_zeroed = cases[i].kind == COAX__SEND_CASE && !cases[i].u.item;
        if (cases[i].kind >= COAX__TIME_CASE) has_time = true;
        else if (!is_zeroed) return false;
    }
    return has_time;
}

static struct survey survey_cases(const coax_case *cases, size_t count) {
    if (count > INT_MAX) return (struct survey){.error = -EINVAL};
    uint32_t spare;
    struct survey survey = {
        .random = find_random_state(cases, count, &spare), .deadline = COAX_NEVER, .error = -EPIPE};
    if (!survey.random && has_only_times(cases, count)) {
        survey.random = &spare;
        survey.error = 0;
    }
    if (survey.random == &spare) spare = (uint32_t)coax_now() | 1;
    for (size_t i = 0; survey.random && i < count; i++) survey_case(&survey, &cases[i], (int)i);
    survey.random = NULL;
    return survey;
}

/* Returns the index, or -EAGAIN if another thread got to the channel first. */
static int carry_out(const coax_case *cases, int index) {
    const coax_case *which = &cases[index];
    switch (which->kind) {
    case COAX__SEND_CASE:
    case COAX__RECEIVE_CASE: return coax__try_case(which) ? -EAGAIN : index;
    case COAX__TICK_CASE: coax__take_ticks(which->u.ticker, coax_now()); break;
    default: break;
    }
    return index;
}

/* After -EAGAIN it has not suspended. */
static co_async int coax__try_select(coax_case *cases, size_t count) {
    struct survey survey = survey_cases(cases, count);
    if (survey.error) return co_await coax__conclude(survey.error);
    if (survey.ready.candidates)
        return co_await coax__conclude(co_try carry_out(cases, survey.ready.chosen));

    size_t first = (size_t)survey.first_in_line.chosen;
    if (survey.deadline == COAX_NEVER) return co_await coax__wait_for_cases(cases, count, first);
    int result;
    co_timeout (COAX_NEVER) {
        coax_set_deadline(co_this_scope, survey.deadline);
        result = co_await coax__wait_for_cases(cases, count, first);
    } else {
        if (result == -ETIMEDOUT) result = carry_out(cases, survey.soonest.chosen);
    }
    return result;
}

co_async int coax_select_among(coax_case *cases, size_t count) {
    if (coax__cx->scope->status) return co_await coax_checkpoint();
    int result;
    do result = co_await coax__try_select(cases, count);
    while (result == -EAGAIN);
    return result;
}
