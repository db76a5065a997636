/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The forms in which `snug layout` prints a layout. */
#ifndef SNUG_LAYOUT_PRINT_H
#define SNUG_LAYOUT_PRINT_H

#include "tools/snug/command.h"
#include "tools/snug/layout/preview.h"

enum format { FORMAT_TEXT, FORMAT_TORQUE, FORMAT_SBATCH, FORMAT_JSON };

enum exit_code print_layout(const struct preview *preview, enum format format);

#endif
