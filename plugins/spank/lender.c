/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/lender.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cluster/loan.h"
#include "plugins/compat/stepd.h"
#include "plugins/lend/program.h"

enum { MILLISECONDS_BEFORE_RERUN = 3000 };

static struct {
    bool is_running;
    pthread_t thread;
    int socket;
    int stop;
    char job_id[16];
    char program[PATH_MAX];
    struct sockaddr_un address;
    char journal[sizeof(struct sockaddr_un) + 32];
} lender;

/* False if the step is ending. */
static bool wait_for(int descriptor, int milliseconds)
{
    struct pollfd watched[] = {{lender.stop, POLLIN, 0}, {descriptor, POLLIN, 0}};

    while (poll(watched, 2, milliseconds) < 0 && errno == EINTR)
        continue;
    return !watched[0].revents;
}

/* Returns the pipe with its messages, or -1. */
static int spawn_program(void)
{
    char *const arguments[] = {lender.program, lender.job_id, lender.journal, NULL};
    posix_spawn_file_actions_t files;
    int messages[2];
    pid_t child;

    if (pipe2(messages, O_CLOEXEC) != 0)
        return -1;

    int error = posix_spawn_file_actions_init(&files);

    if (!error) {
        if (!(error = posix_spawn_file_actions_adddup2(&files, lender.socket, STDIN_FILENO)) &&
            !(error = posix_spawn_file_actions_adddup2(&files, messages[1], STDOUT_FILENO)) &&
            !(error = posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, LEND_JOB_STDERR)) &&
            !(error = posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO)))
            error = posix_spawn(&child, lender.program, &files, NULL, arguments, environ);
        posix_spawn_file_actions_destroy(&files);
    }
    close(messages[1]);
    /* It leaves a child of its own at once. slurmstepd may be first to reap it. */
    if (!error) {
        waitpid(child, NULL, 0);
        return messages[0];
    }
    slurm_info("snug: JobId=%s %s: %s", lender.job_id, lender.program, strerror(error));
    close(messages[0]);
    return -1;
}

/* Logs its messages until it ends. It does so by itself once this pipe is closed. */
static void run_program(void)
{
    const int messages = spawn_program();
    char text[1024];
    ssize_t length;

    while (messages >= 0 && wait_for(messages, -1) &&
           (length = read(messages, text, sizeof(text) - 1)) > 0) {
        text[length] = '\0';
        for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
            slurm_info("snug: JobId=%s %s", lender.job_id, line);
    }
    if (messages >= 0)
        close(messages);
}

/* A journal that is left behind means that the program was ended in the midst of a loan. */
static void *listen_for_controller(void *unused)
{
    bool is_unfinished = false;

    while (wait_for(lender.socket, is_unfinished ? 0 : -1)) {
        struct pollfd pending = {lender.socket, POLLIN, 0};

        run_program();
        is_unfinished = access(lender.journal, F_OK) == 0;
        if ((is_unfinished || poll(&pending, 1, 0) > 0) && !wait_for(-1, MILLISECONDS_BEFORE_RERUN))
            break;
    }
    return unused;
}

static bool may_lend(spank_t spank)
{
    uint32_t step = 0;
    char gpus[16];
    char nodes[16];

    return spank_get_item(spank, S_JOB_STEPID, &step) == ESPANK_SUCCESS &&
           step == SLURM_BATCH_SCRIPT &&
           spank_getenv(spank, "SLURM_JOB_GPUS", gpus, sizeof(gpus)) == ESPANK_SUCCESS &&
           spank_getenv(spank, "SLURM_JOB_NUM_NODES", nodes, sizeof(nodes)) == ESPANK_SUCCESS &&
           !strpbrk(gpus, ",-") && strcmp(nodes, "1") == 0;
}

static bool name_files(spank_t spank)
{
    const char *const spool = stepd_spool_directory(spank);
    uint32_t job_id = 0;
    Dl_info plugin;

    if (!spool || !dladdr(&lender, &plugin) || !strrchr(plugin.dli_fname, '/'))
        return false;
    spank_get_item(spank, S_JOB_ID, &job_id);
    snprintf(lender.job_id, sizeof(lender.job_id), "%u", job_id);
    snprintf(lender.program, sizeof(lender.program), "%.*s/" LEND_PROGRAM,
             (int)(strrchr(plugin.dli_fname, '/') - plugin.dli_fname), plugin.dli_fname);
    lender.address.sun_family = AF_UNIX;

    const int length = snprintf(lender.address.sun_path, sizeof(lender.address.sun_path),
                                "%s/" SNUG_LOAN_SOCKET "%u", spool, job_id);

    /* The program of the job's last run may outlive that by a moment. */
    snprintf(lender.journal, sizeof(lender.journal), "%s.%d.journal", lender.address.sun_path,
             getpid());
    return length < (int)sizeof(lender.address.sun_path) && access(lender.program, X_OK) == 0;
}

static void remove_files(void)
{
    unlink(lender.address.sun_path);
    unlink(lender.journal);
}

/* slurmd connects as the user who has asked it to, and only the controller's may. */
static bool open_socket(void)
{
    remove_files();
    lender.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return lender.socket >= 0 &&
           bind(lender.socket, (struct sockaddr *)&lender.address, sizeof(lender.address)) == 0 &&
           chmod(lender.address.sun_path, S_IRUSR | S_IWUSR) == 0 &&
           chown(lender.address.sun_path, stepd_slurm_user(), (gid_t)-1) == 0 &&
           listen(lender.socket, SOMAXCONN) == 0;
}

static void close_all(void)
{
    remove_files();
    if (lender.socket >= 0)
        close(lender.socket);
    if (lender.stop >= 0)
        close(lender.stop);
}

void lender_start(spank_t spank)
{
    sigset_t all;
    sigset_t before;

    if (lender.is_running || !may_lend(spank) || !name_files(spank))
        return;
    lender.stop = eventfd(0, EFD_CLOEXEC);
    /* slurmstepd's signals are for its own threads. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    lender.is_running =
        open_socket() && lender.stop >= 0 &&
        (errno = pthread_create(&lender.thread, NULL, listen_for_controller, NULL)) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (lender.is_running)
        return;
    slurm_verbose("snug: JobId=%s cannot lend its GPU: %s: %s", lender.job_id,
                  lender.address.sun_path, strerror(errno));
    close_all();
}

void lender_stop(void)
{
    if (!lender.is_running)
        return;
    eventfd_write(lender.stop, 1);
    pthread_join(lender.thread, NULL);
    close_all();
    lender.is_running = false;
}
