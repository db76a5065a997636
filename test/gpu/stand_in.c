/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stands in for libcuda and NVML. A process's memory on a GPU is the file
 * $SNUG_STAND_IN_GPUS/NODE/GPU/PID. As with the real driver, a thread of the process itself
 * carries out each call, so one that is stopped does not answer. test/gpu/job is that side.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { GPUS = 4, MEGABYTES = 100, INVALID_VALUE = 1, NOT_INITIALIZED = 3, INSUFFICIENT_SIZE = 7 };

struct process {
    unsigned pid;
    unsigned long long bytes;
    unsigned mig_instances[2];
};

int cuInit(unsigned flags);
int cuCheckpointProcessGetState(int pid, int *state);
int cuCheckpointProcessLock(int pid, const uint32_t *arguments);
int cuCheckpointProcessCheckpoint(int pid, const uint32_t *arguments);
int cuCheckpointProcessRestore(int pid, const uint32_t *arguments);
int cuCheckpointProcessUnlock(int pid, const uint32_t *arguments);
int nvmlInit_v2(void);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, const unsigned **device);
int nvmlDeviceGetComputeRunningProcesses_v3(const unsigned *device, unsigned *count,
                                            struct process *processes);
int nvmlDeviceGetMemoryInfo(const unsigned *device, unsigned long long memory[3]);

/* The answer is the status and the process's state, a byte each. */
static int ask(int pid, char call, int *state)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int length =
        snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "snug-stand-in-%d", pid);
    const int process = socket(AF_UNIX, SOCK_STREAM, 0);
    unsigned char answer[2] = {NOT_INITIALIZED, 0};

    if (process < 0)
        return NOT_INITIALIZED;
    if (connect(process, (struct sockaddr *)&address,
                (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length)) == 0 &&
        send(process, &call, 1, MSG_NOSIGNAL) == 1)
        recv(process, answer, sizeof(answer), MSG_WAITALL);
    close(process);
    *state = answer[1];
    return answer[0];
}

/* All 64 bytes must be zero, but for Lock's timeout. */
static int change(int pid, char call, const uint32_t *arguments)
{
    int state;

    for (int word = call == 'L'; word < 16; word++) {
        if (arguments[word])
            return INVALID_VALUE;
    }
    return ask(pid, call, &state);
}

int cuInit(unsigned flags)
{
    return flags ? INVALID_VALUE : 0;
}

int cuCheckpointProcessGetState(int pid, int *state)
{
    return ask(pid, 'G', state);
}

int cuCheckpointProcessLock(int pid, const uint32_t *arguments)
{
    return change(pid, 'L', arguments);
}

int cuCheckpointProcessCheckpoint(int pid, const uint32_t *arguments)
{
    return change(pid, 'C', arguments);
}

int cuCheckpointProcessRestore(int pid, const uint32_t *arguments)
{
    return change(pid, 'R', arguments);
}

int cuCheckpointProcessUnlock(int pid, const uint32_t *arguments)
{
    return change(pid, 'U', arguments);
}

int nvmlInit_v2(void)
{
    return getenv("SNUG_STAND_IN_GPUS") ? 0 : NOT_INITIALIZED;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = GPUS;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const unsigned **device)
{
    static const unsigned devices[GPUS] = {0, 1, 2, 3};

    *device = index < GPUS ? &devices[index] : NULL;
    return *device ? 0 : INVALID_VALUE;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const unsigned *device, unsigned *count,
                                            struct process *processes)
{
    const char *const node = getenv("SNUG_SANDBOX_NODE");
    const unsigned most = *count;
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s/%u", getenv("SNUG_STAND_IN_GPUS"), node ? node : "",
             *device);

    DIR *const files = opendir(path);
    struct stat status;

    *count = 0;
    for (const struct dirent *file; files && (file = readdir(files));) {
        const int pid = (int)strtol(file->d_name, NULL, 10);
        const int memory = pid ? openat(dirfd(files), file->d_name, O_RDONLY) : -1;

        if (memory < 0)
            continue;
        /* A process keeps its file locked for as long as it lives. */
        if (flock(memory, LOCK_SH | LOCK_NB) != 0 && fstat(memory, &status) == 0 &&
            (*count)++ < most)
            processes[*count - 1] =
                (struct process){.pid = (unsigned)pid, .bytes = (unsigned long long)status.st_size};
        close(memory);
    }
    if (files)
        closedir(files);
    return *count > most ? INSUFFICIENT_SIZE : 0;
}

/* All, free and used. */
int nvmlDeviceGetMemoryInfo(const unsigned *device, unsigned long long memory[3])
{
    struct process processes[64];
    unsigned count = 64;
    const int status = nvmlDeviceGetComputeRunningProcesses_v3(device, &count, processes);

    memory[0] = (unsigned long long)MEGABYTES << 20;
    memory[2] = 0;
    for (unsigned i = 0; status == 0 && i < count; i++)
        memory[2] += processes[i].bytes;
    memory[1] = memory[0] > memory[2] ? memory[0] - memory[2] : 0;
    return status;
}
