/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Usage: spin BUSY [ASLEEP]  Starts so many threads, prints "started", and never ends. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *run(void *is_asleep)
{
    for (;;) {
        if (is_asleep)
            pause();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    const long busy = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    const long asleep = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 131072);
    for (long i = 0; i < asleep + busy; i++) {
        if (pthread_create(&thread, &attributes, run, i < asleep ? argv : NULL) != 0)
            return EXIT_FAILURE;
    }
    puts("started");
    fflush(stdout);
    run(argv);
}
