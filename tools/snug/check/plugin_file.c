/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/check/plugin_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

/* The bytes of a constant, or NULL. */
static const char *contents_of(Elf *elf, const GElf_Sym *symbol)
{
    Elf_Scn *const section = elf_getscn(elf, symbol->st_shndx);
    const Elf_Data *const data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Shdr header;

    if (!data || !data->d_buf || !gelf_getshdr(section, &header) ||
        symbol->st_size > data->d_size ||
        symbol->st_value - header.sh_addr > data->d_size - symbol->st_size)
        return NULL;
    return (const char *)data->d_buf + (symbol->st_value - header.sh_addr);
}

static void read_symbols(Elf *elf, Elf_Data *symbols, size_t names, struct plugin_file *plugin)
{
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *const name = elf_strptr(elf, names, symbol.st_name);
        const char *const bytes = name ? contents_of(elf, &symbol) : NULL;

        if (bytes && strcmp(name, "plugin_version") == 0 && symbol.st_size == sizeof(uint32_t))
            memcpy(&plugin->slurm_version, bytes, sizeof(uint32_t));
        if (bytes && strcmp(name, "plugin_name") == 0)
            plugin->is_snugs = memmem(bytes, symbol.st_size, "snug", strlen("snug"));
    }
}

struct plugin_file read_plugin_file(const char *path)
{
    struct plugin_file plugin = {.exists = access(path, F_OK) == 0};
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (file < 0)
        return plugin;
    elf_version(EV_CURRENT);

    Elf *const elf = elf_begin(file, ELF_C_READ, NULL);
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM)
            read_symbols(elf, elf_getdata(section, NULL), header.sh_link, &plugin);
    }
    elf_end(elf);
    close(file);
    return plugin;
}
