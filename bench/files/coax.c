/* The jobs of job.h on coax. */
#include "job.h"

#include <coax.h>

static co_async int step(coax_file *file, char *buffer, int i) {
    coax_file_status status;
    coax_file *other;
    switch (job.operation) {
    case READ:
        require(co_await coax_file_read(file, buffer, job.size, offset_of(i)) == job.size);
        return 0;
    case STAT: return co_await coax_stat(&status, job.path);
    case OPEN:
        co_try co_await coax_file_open(&other, job.path, O_RDONLY, 0);
        return co_await coax_file_close(other);
    default:
        co_try co_await coax_file_write(file, buffer, job.size, offset_of(i));
        return job.operation == SYNC ? co_await coax_file_sync(file) : 0;
    }
}

static co_async int run_task(coax_file *file, int task) {
    for (int i = task; i < job.count; i += job.tasks)
        co_try co_await step(file, bytes + task * job.size, i);
    return 0;
}

static co_async int use_file(void) {
    coax_file *file;
    co_try co_await coax_file_open(&file, job.path, O_RDWR, 0);
    co_defer co_await coax_file_close(file);
    co_scope {
        for (int task = 0; task < job.tasks; task++) co_try co_spawn run_task(file, task);
    }
    return 0;
}

static co_async int read_lines(coax_stream *stream) {
    int64_t total = 0;
    for (coax_view line; co_try co_await coax_read_line(stream, &line);)
        total += (int64_t)line.size + 1;
    require(total == job_size());
    return 0;
}

static co_async int copy(coax_stream *from) {
    coax_stream *to;
    if (job.operation == RELAY) co_try coax_adopt(&to, SINK);
    else co_try co_await coax_file_open_stream(&to, job.second_path, O_WRONLY, 0);
    require(co_await coax_copy(to, from) == job_size());
    return co_await coax_close(to);
}

static co_async int use_stream(void) {
    coax_stream *stream;
    if (job.operation == PRINT) co_try coax_adopt(&stream, open(job.path, O_RDWR));
    else if (job.operation == RELAY) co_try coax_adopt(&stream, SOURCE);
    else co_try co_await coax_file_open_stream(&stream, job.path, O_RDWR, 0);
    co_defer co_await coax_close(stream);
    if (job.operation == LINES) return co_await read_lines(stream);
    if (job.operation >= COPY) return co_await copy(stream);
    for (int i = 0; i < job.count; i++) {
        if (job.operation == SCAN) co_try co_await coax_read_exactly(stream, bytes, job.size);
        else co_try co_await coax_write(stream, bytes, job.size);
    }
    return co_await coax_flush(stream);
}

co_async int main(int argc, char **argv) {
    int64_t started = start_job(argc, argv);
    co_try(job.operation < SCAN ? co_await use_file() : co_await use_stream());
    return end_job(started);
}
