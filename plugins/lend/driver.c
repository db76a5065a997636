/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/lend/driver.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_BETWEEN_LOOKS = 2 };

/* One child serves all calls, since the driver may take seconds to start. */
static pid_t child;
static int to_child = -1;

static _Noreturn void serve(int parent)
{
    struct gpu_request request;
    struct gpu_reply reply;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Whoever reads the parent's output must see its end, even if the driver never lets go. */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    while (recv(parent, &request, sizeof(request), 0) == sizeof(request)) {
        vendor_call(request, &reply);
        send(parent, &reply, sizeof(reply), MSG_NOSIGNAL);
    }
    _exit(0);
}

static bool start_child(void)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    child = fork();
    if (child == 0) {
        close(ends[0]);
        serve(ends[1]);
    }
    close(ends[1]);
    to_child = ends[0];
    return child > 0;
}

void driver_close(void)
{
    if (to_child >= 0)
        close(to_child);
    /* One that is stuck in the kernel cannot be waited for. */
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, WNOHANG);
    }
    to_child = -1;
    child = 0;
}

static bool is_answered(uint32_t seconds, enum driver_wait (*keep_waiting)(void))
{
    struct pollfd answer = {to_child, POLLIN, 0};

    for (uint32_t waited = 0; waited < seconds;) {
        if (poll(&answer, 1, 1000 * SECONDS_BETWEEN_LOOKS) > 0)
            return true;

        const enum driver_wait wait = keep_waiting ? keep_waiting() : DRIVER_WAIT_COUNTS;

        if (wait == DRIVER_WAIT_ENDS)
            break;
        waited = wait == DRIVER_WAIT_COUNTS ? waited + SECONDS_BETWEEN_LOOKS : 0;
    }
    return false;
}

bool driver_call(struct gpu_request request, uint32_t seconds,
                 enum driver_wait (*keep_waiting)(void), struct gpu_reply *reply)
{
    struct snug_error error;

    if ((!child && !start_child()) || send(to_child, &request, sizeof(request), MSG_NOSIGNAL) < 0)
        snug_fail(&error, "no process to call the driver: %s", strerror(errno));
    else if (!is_answered(seconds, keep_waiting))
        snug_fail(&error, "the driver has not answered within %u seconds", seconds);
    else if (recv(to_child, reply, sizeof(*reply), 0) != sizeof(*reply))
        snug_fail(&error, "the driver has crashed");
    else
        return reply->is_done;
    driver_close();
    *reply = (struct gpu_reply){.error = error};
    return false;
}
