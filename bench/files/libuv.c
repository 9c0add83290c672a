/* The jobs of job.h on libuv, but for LINES and RELAY. */
#include "job.h"

#include <uv.h>

static struct task {
    uv_fs_t request;
    uv_buf_t buffer;
    int step;
} tasks[TASKS_MAX];

static uv_loop_t *loop;
static int file;

static void on_done(uv_fs_t *request);

static int start_step(struct task *task) {
    uv_fs_t *request = &task->request;
    int64_t offset = job.operation < SCAN ? offset_of(task->step) : -1;
    switch (job.operation) {
    case READ:
    case SCAN: return uv_fs_read(loop, request, file, &task->buffer, 1, offset, on_done);
    case STAT: return uv_fs_stat(loop, request, job.path, on_done);
    case OPEN: return uv_fs_open(loop, request, job.path, O_RDONLY, 0, on_done);
    case COPY:
        task->step = job.count;
        return uv_fs_copyfile(loop, request, job.path, job.second_path, 0, on_done);
    default: return uv_fs_write(loop, request, file, &task->buffer, 1, offset, on_done);
    }
}

static void on_done(uv_fs_t *request) {
    struct task *task = (struct task *)request;
    uv_fs_type type = request->fs_type;
    int result = (int)request->result;
    require(type == UV_FS_READ || type == UV_FS_WRITE ? result == job.size : result >= 0);
    uv_fs_req_cleanup(request);
    if (type == UV_FS_OPEN) require(!uv_fs_close(loop, request, result, on_done));
    else if (type == UV_FS_WRITE && job.operation == SYNC)
        require(!uv_fs_fsync(loop, request, file, on_done));
    else if ((task->step += job.tasks) < job.count) require(!start_step(task));
}

int main(int argc, char **argv) {
    int64_t started = start_job(argc, argv);
    loop = uv_default_loop();
    file = open(job.path, O_RDWR);
    require(file >= 0 && job.tasks <= TASKS_MAX && job.operation != LINES &&
            job.operation != RELAY);
    for (int i = 0; i < job.tasks; i++) {
        tasks[i] = (struct task){.buffer = uv_buf_init(bytes + i * job.size, job.size), .step = i};
        require(!start_step(&tasks[i]));
    }
    uv_run(loop, UV_RUN_DEFAULT);
    return end_job(started);
}
