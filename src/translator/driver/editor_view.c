#include "editor_view.h"

#include <string.h>

static bool mentions(struct outcome outcome, const char *any_of) {
    struct words names = {0};
    words_split(&names, any_of);
    for (size_t i = 0; i < names.count; i++)
        if (strstr(outcome.messages.bytes, names.items[i])) return true;
    return false;
}

static bool has_generators(const struct source *source) {
    return strstr(source->preprocessed.bytes, "coax__kw_generator");
}

/* What the editor view can raise in correct code, with its names in gcc and clang. */
static const struct {
    const char *off, *names;
} doubtful_warnings[] = {
    /* co_try is empty there. */
    {"-Wno-unused-result", "unused-result"},
    {"-Wno-unused-value", "unused-value unused-result unused-comparison unevaluated-expression"},
    /* It may be all that returns from a function. */
    {"-Wno-return-type", "return-type return-mismatch"},
    /* Awaits are sequenced, and calls are not. */
    {"-Wno-sequence-point", "sequence-point unsequenced"},
    /* co_race is an if with an else. */
    {"-Wno-dangling-else", "dangling-else"},
    /* co_task calls at once. */
    {"-Wno-infinite-recursion", "infinite-recursion"},
};

/* In the editor view a defer never runs, and a task's call runs at once. Where there are any, that
 * misleads the warnings that follow values. */
#define SHARED_FLOW_WARNINGS "uninitialized array-bounds nonnull null-dereference "
static const char gcc_flow_warnings[] = SHARED_FLOW_WARNINGS
    "maybe-uninitialized use-after-free free-nonheap-object dangling-pointer format-overflow "
    "format-truncation stringop-overflow stringop-overread stringop-truncation";
static const char clang_flow_warnings[] =
    SHARED_FLOW_WARNINGS "sometimes-uninitialized conditional-uninitialized";

static void doubt_flow_warnings(const struct source *source, struct outcome evidence,
                                struct words *options) {
    if (!mentions((struct outcome){0, source->preprocessed},
                  "coax__kw_defer coax__kw_task coax__kw_spawn"))
        return;
    struct words names = {0};
    words_split(&names, source->command->uses_clang ? clang_flow_warnings : gcc_flow_warnings);
    bool has_sure_evidence = false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        bool is_drawn = mentions(evidence, driver_format("-W%s -Werror=%s", name, name));
        words_add(options, driver_format(is_drawn ? "-W%s" : "-Wno-%s", name));
        has_sure_evidence |= is_drawn && !strstr(name, "-uninitialized");
    }
    /* The cause may be in a defer. */
    if (has_sure_evidence) words_add(options, "-DCOAX__DEFERS_MAY_RUN");
}

/* A doubtful warning counts only if the translated text drew it too. */
struct words view_options(const struct source *source, struct outcome evidence) {
    struct words options = {0};
    for (size_t i = 0; i < DRIVER_COUNT(doubtful_warnings); i++)
        if (!mentions(evidence, doubtful_warnings[i].names))
            words_add(&options, doubtful_warnings[i].off);
    doubt_flow_warnings(source, evidence, &options);
    if (!has_generators(source)) words_add(&options, "-DCOAX__NO_GENERATORS");
    return options;
}

/* To allow for generators, the editor view has to give up the warnings about returning. */
bool view_is_blind(const struct source *source, struct outcome compiled, struct outcome view) {
    const char *warning = "return-type";
    return has_generators(source) && mentions(compiled, warning) && !mentions(view, warning);
}

/* For pointers that the translator could not follow, and the editor view cannot tell apart. */
bool mixes_async_and_plain(struct outcome compiled, struct outcome view) {
    const char *warning = "incompatible-pointer-types incompatible-function-pointer-types";
    return mentions(compiled, warning) && !mentions(view, warning) &&
           mentions(compiled, "coax__context");
}
