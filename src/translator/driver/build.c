#include "build.h"

#include "debug_info.h"
#include "editor_view.h"
#include "frame_report.h"
#include "outputs.h"
#include "record.h"
#include "scratch.h"
#include "stages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool is_silent(struct outcome outcome) { return !outcome.status && !outcome.messages.size; }

static bool has_original(const struct source *source) {
    return source->input->kind == ARGUMENT_SOURCE;
}

/* A compilation of the editor view. */
struct view {
    struct words options;
    struct outcome outcome;
};

/* `earlier`, unless NULL, serves if the evidence changes nothing. */
static struct outcome view_original(const struct source *source, struct outcome evidence,
                                    const struct view *earlier) {
    struct words options = view_options(source, evidence);
    if (earlier && words_equal(&options, &earlier->options)) return earlier->outcome;
    return process_end(stage_diagnose(source, &options));
}

/* Lowering hides some mistakes, so the original is always looked at too, meanwhile. The optimiser's
 * warnings are worth its time only to those who have asked for warnings. */
static struct outcome compile_beside_original(const struct source *source, struct view *view) {
    if (!has_original(source)) return stage_compile(source, NULL);
    view->options = view_options(source, (struct outcome){0, {"", 0}});
    if (!command_last(source->command, "-W*")) words_add(&view->options, "-fsyntax-only");
    struct process viewer = stage_diagnose(source, &view->options);
    struct outcome compiled = stage_compile(source, NULL);
    view->outcome = process_end(viewer);
    return compiled;
}

/* Shows the compiler's errors in the original if it has any, else those of the failed stage. */
static int explain_failure(const struct source *source, struct outcome failure) {
    if (has_original(source)) {
        struct outcome view = view_original(source, failure, NULL);
        if (view.status) return process_show(view);
    }
    process_show(failure);
    return EXIT_FAILURE;
}

static int review(const struct source *source, struct outcome compiled, const struct view *first) {
    if (!has_original(source)) return process_show(compiled);
    struct outcome view = view_original(source, compiled, first);
    if (!view.status && mixes_async_and_plain(compiled, view)) {
        process_show(compiled);
        fputs("coaxcc: error: the pointer types above differ; a last parameter of type "
              "coax__context * stands for co_async\n",
              stderr);
        return EXIT_FAILURE;
    }
    if (!view.status && view_is_blind(source, compiled, view)) return process_show(compiled);
    if (process_show(view)) return view.status;
    /* A warning that only the translated text draws must not fail the build under -Werror. */
    return compiled.status ? process_show(stage_compile(source, "-w")) : EXIT_SUCCESS;
}

static int compile(struct source *source, struct outcome preprocessed) {
    source->product = outputs_product(source->command, source->input);
    bool writes_file = source->product && strcmp(source->product, "-") != 0;
    scratch_guard_output(writes_file ? source->product : NULL);
    struct view view = {.outcome = {0, {"", 0}}};
    struct outcome compiled = compile_beside_original(source, &view);
    bool is_clean = is_silent(preprocessed) && is_silent(view.outcome) && is_silent(compiled);
    int status = is_clean ? EXIT_SUCCESS : review(source, compiled, &view);
    if (!status) status = check_frames(*source);
    if (!status && writes_file && command_last(source->command, "-g*"))
        debug_info_restore_names(source->product);
    if (status && writes_file && file_is_regular(source->product)) remove(source->product);
    scratch_guard_output(NULL);
    return status;
}

/* With no path, to standard output. */
static int emit(const char *path, struct file_text text) {
    if (path && strcmp(path, "-") == 0) path = NULL;
    FILE *out = path ? fopen(path, "wb") : stdout;
    if (!out) driver_fail("%s: %s", path, strerror(errno));
    scratch_guard_output(path);
    bool written = fwrite(text.bytes, 1, text.size, out) == text.size && fflush(out) == 0;
    if (!written && errno == EPIPE) return EXIT_FAILURE; /* The reader has seen enough. */
    if (!written) driver_fail("%s: %s", path ? path : "standard output", strerror(errno));
    if (path) file_close(out, path);
    scratch_guard_output(NULL);
    return EXIT_SUCCESS;
}

static int translate_and_compile(struct source *source, struct outcome preprocessed) {
    if (preprocessed.status) return explain_failure(source, preprocessed);
    struct outcome translated = stage_translate(source, false);
    if (translated.status == TRANSLATE_BAD_C) return explain_failure(source, translated);
    if (process_show(translated) != TRANSLATE_OK) return EXIT_FAILURE;
    if (source->command->goal == GOAL_EMIT_C)
        return emit(source->command->output, file_read(source->translated_path));
    record_facts(source);
    int status = compile(source, preprocessed);
    const char *saved = outputs_saved_text(source->command, source->input);
    if (saved) emit(saved, file_read(source->translated_path));
    return status;
}

int build_input(struct command *command, struct argument *input) {
    struct source source = {.command = command, .input = input};
    struct outcome preprocessed = stage_preprocess(&source);
    int status = EXIT_SUCCESS;
    if (needs_translation(source.preprocessed.bytes, source.preprocessed.size))
        status = translate_and_compile(&source, preprocessed);
    else if (command->goal != GOAL_EMIT_C) return status;
    else if (preprocessed.status) status = explain_failure(&source, preprocessed);
    else status = emit(command->output, source.preprocessed);

    input->kind = command->goal == GOAL_LINK ? ARGUMENT_OTHER_INPUT : ARGUMENT_DONE;
    input->path = source.product;
    input->language = "none";
    return status;
}
