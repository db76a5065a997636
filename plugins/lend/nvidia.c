/* SPDX-License-Identifier: GPL-2.0-or-later */
/* NVIDIA's driver, from release 570. Its libraries are loaded at run time, and no header is needed.
 */
#include "plugins/lend/vendor.h"

#include <dlfcn.h>
#include <limits.h>
#include <stddef.h>

struct nvml_process {
    unsigned pid;
    unsigned long long bytes; /* ULLONG_MAX if that is not known */
    unsigned mig_instances[2];
};

struct nvml_memory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
};

/* GetState writes the state into the first word, and Lock reads its timeout in milliseconds. */
struct cuda_arguments {
    uint32_t first;
    uint32_t zeros[15];
};

static const char *const calls[] = {
    [GPU_GET_STATE] = "cuCheckpointProcessGetState", [GPU_LOCK] = "cuCheckpointProcessLock",
    [GPU_SAVE] = "cuCheckpointProcessCheckpoint",    [GPU_RESTORE] = "cuCheckpointProcessRestore",
    [GPU_UNLOCK] = "cuCheckpointProcessUnlock",
};

static struct {
    bool is_loaded;
    int (*for_process[GPU_UNLOCK + 1])(int pid, struct cuda_arguments *arguments);
    int (*count)(unsigned *count);
    int (*device)(unsigned index, void **device);
    int (*processes)(void *device, unsigned *count, struct nvml_process *processes);
    int (*memory)(void *device, struct nvml_memory *memory);
} nvidia;

/* NULL, with the error set, if the library or the function is missing. */
static void *find(const char *library, const char *name, struct snug_error *error)
{
    void *const handle = dlopen(library, RTLD_NOW);
    void *const function = handle ? dlsym(handle, name) : NULL;

    if (!handle)
        snug_fail(error, "NVIDIA's driver is missing: %s", dlerror());
    else if (!function)
        snug_fail(error, "NVIDIA's driver is older than release 570: it has no %s", name);
    return function;
}

static bool succeeds(int status, const char *name, struct snug_error *error)
{
    return status == 0 || snug_fail(error, "%s has failed with error %d", name, status);
}

static bool load(struct snug_error *error)
{
    static const char cuda[] = "libcuda.so.1";
    static const char nvml[] = "libnvidia-ml.so.1";
    int (*start_cuda)(unsigned flags);
    int (*start_nvml)(void);

    for (enum gpu_operation operation = GPU_GET_STATE; operation <= GPU_UNLOCK; operation++) {
        if (!(nvidia.for_process[operation] = find(cuda, calls[operation], error)))
            return false;
    }
    /* Without persistence mode, Restore needs cuInit. */
    return (start_cuda = find(cuda, "cuInit", error)) &&
           (start_nvml = find(nvml, "nvmlInit_v2", error)) &&
           (nvidia.count = find(nvml, "nvmlDeviceGetCount_v2", error)) &&
           (nvidia.device = find(nvml, "nvmlDeviceGetHandleByIndex_v2", error)) &&
           (nvidia.processes = find(nvml, "nvmlDeviceGetComputeRunningProcesses_v3", error)) &&
           (nvidia.memory = find(nvml, "nvmlDeviceGetMemoryInfo", error)) &&
           succeeds(start_nvml(), "nvmlInit", error) && succeeds(start_cuda(0), "cuInit", error);
}

static bool add_users(void *device, bool is_elsewhere, struct gpu_reply *reply)
{
    struct nvml_process processes[MOST_GPU_USERS];
    unsigned count = MOST_GPU_USERS - reply->user_count;

    if (!succeeds(nvidia.processes(device, &count, processes), "listing the GPU's processes",
                  &reply->error))
        return false;
    for (unsigned i = 0; i < count; i++) {
        if (processes[i].bytes == ULLONG_MAX && !is_elsewhere)
            return snug_fail(&reply->error, "the driver does not tell the memory of a process");
        reply->users[reply->user_count++] = (struct gpu_user){(pid_t)processes[i].pid, is_elsewhere,
                                                              (processes[i].bytes >> 20) + 1};
    }
    return true;
}

static bool look(uint32_t gpu, struct gpu_reply *reply)
{
    struct snug_error *const error = &reply->error;
    struct nvml_memory memory;
    unsigned count;
    void *device;

    if (!succeeds(nvidia.count(&count), "counting the GPUs", error))
        return false;
    /* Under ConstrainDevices the job's GPU is the only one. */
    gpu = count == 1 ? 0 : gpu;
    if (!succeeds(nvidia.device(gpu, &device), "opening the GPU", error) ||
        !succeeds(nvidia.memory(device, &memory), "reading the GPU's memory", error) ||
        !add_users(device, false, reply))
        return false;
    reply->free_megabytes = memory.free >> 20;
    for (unsigned other = 0; other < count; other++) {
        if (other != gpu && nvidia.device(other, &device) == 0 && !add_users(device, true, reply))
            return false;
    }
    return true;
}

static bool call_for_process(struct gpu_request request, struct gpu_reply *reply)
{
    enum { USES_NO_CUDA = 3 };
    struct cuda_arguments arguments = {
        .first = request.operation == GPU_LOCK ? 1000 * SECONDS_TO_LOCK : 0};
    const int status = nvidia.for_process[request.operation](request.pid, &arguments);

    /* A program may leave CUDA whenever it is not locked, and then has nothing to get back. */
    if (status == USES_NO_CUDA &&
        (request.operation == GPU_GET_STATE || request.operation == GPU_UNLOCK)) {
        reply->state = GPU_RUNNING;
        return true;
    }
    /* CUDA numbers the states in the same order. */
    reply->state = arguments.first < GPU_FAILED ? (enum gpu_state)arguments.first : GPU_FAILED;
    return succeeds(status, calls[request.operation], &reply->error);
}

bool vendor_call(struct gpu_request request, struct gpu_reply *reply)
{
    *reply = (struct gpu_reply){0};
    nvidia.is_loaded = nvidia.is_loaded || load(&reply->error);
    reply->is_done =
        nvidia.is_loaded && (request.operation == GPU_LOOK ? look(request.gpu, reply)
                                                           : call_for_process(request, reply));
    return reply->is_done;
}
