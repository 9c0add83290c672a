/* A sensor feeds a filter through a channel, a console echoes lines until it falls silent, and a
 * light blinks for as long as those run. */
#include "application.h"

#include "board.h"
#include "uart.h"

#include <errno.h>

enum { SAMPLE_COUNT = 16, PEAK = 400, STEP = 100, LINE_SIZE = 48 };

#define SAMPLE_PERIOD (5 * COAX_MILLISECOND)
#define SILENCE (250 * COAX_MILLISECOND)

struct line {
    char text[LINE_SIZE];
    size_t length;
};

__attribute__((format(printf, 2, 3))) static void compose(struct line *line, const char *format,
                                                          ...) {
    va_list arguments;
    va_start(arguments, format);
    line->length = format_text(line->text, sizeof line->text, format, arguments);
    va_end(arguments);
}

static co_async int say(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return co_await uart_write(text, length);
}

static co_generator int triangle_wave(int count) {
    for (int level = 0, step = STEP; count--; level += step) {
        co_yield level;
        if (level + step < 0 || level + step > PEAK) step = -step;
    }
}

static co_async int sense(coax_channel(int) samples) {
    co_defer coax_channel_close(samples);
    coax_ticker ticker = {.period_ns = SAMPLE_PERIOD};
    co_for (int level, triangle_wave(SAMPLE_COUNT)) {
        co_try co_await coax_tick(&ticker);
        co_try co_await coax_channel_send(samples, level);
    }
    return 0;
}

static co_async int average(coax_channel(int) samples) {
    int count = 0;
    int sum = 0;
    int result;
    for (int level; !(result = co_await coax_channel_receive(samples, &level)); count++)
        sum += level;
    if (result != -EPIPE) return result;
    if (count != SAMPLE_COUNT) return -EIO;
    struct line line;
    compose(&line, "sensor: %d samples, mean %d\n", count, sum / count);
    return co_await uart_write(line.text, line.length);
}

static co_async int read_line(struct line *line) {
    for (line->length = 0; line->length < sizeof line->text;) {
        int byte;
        co_timeout (SILENCE) { byte = co_await uart_read(); }
        if (byte < 0) return line->length ? 0 : byte;
        line->text[line->length++] = (char)(byte == '\r' ? '\n' : byte);
        if (byte == '\r' || byte == '\n') break;
    }
    return 0;
}

static co_async int echo(void) {
    struct line line;
    int result;
    while (!(result = co_await read_line(&line)))
        co_try co_await uart_write(line.text, line.length);
    if (result != -ETIMEDOUT) return result;
    return co_await say("console: timed out\n");
}

static co_async int blink(void) {
    co_defer LEDS = 0;
    for (;;) {
        LEDS ^= 1;
        co_try co_await coax_sleep(50 * COAX_MILLISECOND);
    }
}

co_async int application(void) {
    coax_channel(int) samples = coax_channel_new(int, 4);
    co_defer coax_channel_free(samples);
    co_scope {
        co_spawn blink();
        co_scope {
            co_try co_spawn sense(samples);
            co_try co_spawn average(samples);
            co_try co_spawn echo();
        }
        coax_cancel(co_this_scope);
    }
    return co_await say("firmware ok\n");
}
