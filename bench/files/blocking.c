/* The jobs of job.h as plain calls, each of which would block a loop. */
#define _GNU_SOURCE
#include "job.h"

#include <stdbool.h>
#include <sys/stat.h>

static bool step(int file, int i) {
    struct stat status;
    switch (job.operation) {
    case READ: return pread(file, bytes, job.size, offset_of(i)) == job.size;
    case WRITE: return pwrite(file, bytes, job.size, offset_of(i)) == job.size;
    case SYNC: return pwrite(file, bytes, job.size, offset_of(i)) == job.size && !fsync(file);
    case STAT: return !stat(job.path, &status);
    case OPEN: return !close(open(job.path, O_RDONLY));
    case SCAN: return read(file, bytes, job.size) == job.size;
    default: return write(file, bytes, job.size) == job.size;
    }
}

static int64_t read_lines(int file) {
    FILE *lines = fdopen(file, "r");
    require(lines && !setvbuf(lines, bytes, _IOFBF, MIB / 16));
    char *line = NULL;
    size_t capacity = 0;
    int64_t total = 0;
    for (ssize_t size; (size = getline(&line, &capacity, lines)) > 0;) total += size;
    free(line);
    return total;
}

static int64_t copy(int file) {
    int to = open(job.second_path, O_WRONLY);
    int64_t total = 0;
    for (ssize_t size; (size = copy_file_range(file, NULL, to, NULL, FILE_SIZE, 0)) > 0;)
        total += size;
    return total;
}

static int64_t relay(void) {
    int ends[2];
    require(!pipe(ends) && fcntl(ends[0], F_SETPIPE_SZ, MIB) > 0);
    int64_t total = 0;
    for (ssize_t size; (size = splice(SOURCE, NULL, ends[1], NULL, MIB, 0)) > 0; total += size)
        require(splice(ends[0], NULL, SINK, NULL, size, 0) == size);
    return total;
}

int main(int argc, char **argv) {
    int64_t started = start_job(argc, argv);
    int file = open(job.path, O_RDWR);
    require(file >= 0);
    if (job.operation == LINES) require(read_lines(file) == job_size());
    else if (job.operation == COPY) require(copy(file) == job_size());
    else if (job.operation == RELAY) require(relay() == job_size());
    else
        for (int i = 0; i < job.count; i++) require(step(file, i));
    return end_job(started);
}
