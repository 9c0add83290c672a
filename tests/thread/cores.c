/* The number of usable cores follows the affinity mask and both versions of control groups. */
#define _GNU_SOURCE
#include "check.h"
#include "platform/threads.h"

#include <coax.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_file(const char *name, const char *text) {
    FILE *file = fopen(name, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static long cores_in(const char *membership) {
    write_file("membership", membership);
    return coax__cores_by_control_group("membership", ".");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static co_async void threads_may_use_every_core(void) {
    cpu_set_t here;
    cpu_set_t there;
    CHECK_EQ(0, sched_getaffinity(0, sizeof here, &here));
    co_offload
        CHECK_EQ(0, sched_getaffinity(0, sizeof there, &there));
    CHECK(CPU_EQUAL(&here, &there));
}

int main(void) {
    CHECK_EQ(0, coax_run(co_task(threads_may_use_every_core())));
    char folder[] = "/tmp/coax-cores-XXXXXX";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    CHECK(!mkdir("a", 0700) && !mkdir("a/b c", 0700) && !mkdir("cpu", 0700));
    CHECK_EQ(LONG_MAX, cores_in("0::/a/b c\n"));
    write_file("a/b c/cpu.max", "max 100000\n");
    CHECK_EQ(LONG_MAX, cores_in("0::/a/b c\n"));
    write_file("a/cpu.max", "250000 100000\n");
    CHECK_EQ(3, cores_in("0::/a/b c\n"));
    write_file("a/b c/cpu.max", "5000 100000\n");
    CHECK_EQ(1, cores_in("0::/a/b c\n"));
    write_file("cpu.max", "400000 100000\n");
    CHECK_EQ(4, cores_in("0::/hidden/from/the/container\n"));

    write_file("cpu/cpu.cfs_period_us", "100000\n");
    write_file("cpu/cpu.cfs_quota_us", "-1\n");
    CHECK_EQ(LONG_MAX, cores_in("3:cpu,cpuacct:/docker/1\n"));
    write_file("cpu/cpu.cfs_quota_us", "200000\n");
    CHECK_EQ(2, cores_in("4:memory:/\n3:cpuacct,cpu:/docker/1\n"));
    CHECK_EQ(LONG_MAX, cores_in("2:cpuset:/\n"));
    CHECK_EQ(0, nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS));

    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK_EQ(0, sched_setaffinity(0, sizeof one, &one));
    CHECK_EQ(1, coax_usable_cores());
}
