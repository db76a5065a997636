/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stands in for the SPANK plugin in a client, and passes the option named in argv[0] unchecked. */
#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <stdio.h>

const char plugin_name[] = "snug";
const char plugin_type[] = "spank";
const unsigned int plugin_version = SLURM_VERSION_NUMBER;
const unsigned int spank_plugin_version = 1;

static int accept_anything(int option, const char *value, int remote)
{
    (void)option;
    (void)value;
    (void)remote;
    return 0;
}

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
    static char name[64];
    static struct spank_option option = {name, name, name, 1, 0, accept_anything};

    snprintf(name, sizeof(name), "snug-%s", argc > 0 ? argv[0] : "");
    return spank_option_register(spank, &option) == ESPANK_SUCCESS ? 0 : -1;
}
