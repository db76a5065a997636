/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/threads.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/text.h"
#include "common/value.h"

/* Marks the count that snug gave a script, so that its steps do not take it for the user's. */
static const char marker[] = "SLURM_SNUG_SET_COUNT";

/* Given more threads than this limit, numexpr prints an error and runs one. */
static const char numexpr_limit[] = "NUMEXPR_MAX_THREADS";
enum { NUMEXPR_DEFAULT_LIMIT = 64 };

const struct snug_thread_variables snug_usual_thread_variables = {
    .count = 6,
    .names = {"OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
              "BLIS_NUM_THREADS", "NUMEXPR_NUM_THREADS"},
};

/* Ours would outrank or contradict these, even where the site's list leaves them out. */
static const struct snug_thread_variables also_respected = {
    .count = 3,
    .names = {"OMP_NUM_THREADS", "GOTO_NUM_THREADS", "NUMEXPR_MAX_THREADS"},
};

bool snug_parse_threads(const char *text, uint32_t *threads, struct snug_error *error)
{
    if (strcasecmp(text, "auto") == 0)
        *threads = SNUG_THREADS_AUTO;
    else if (strcasecmp(text, "per-task") == 0)
        *threads = SNUG_THREADS_PER_TASK;
    else if (strcasecmp(text, "off") == 0)
        *threads = SNUG_THREADS_OFF;
    else if (!snug_parse_count(text, 1, UINT16_MAX, threads, error))
        return snug_fail(error, "%s is not auto, per-task, off or a whole number from 1 to %d",
                         snug_quote(text).text, UINT16_MAX);
    return true;
}

bool snug_parse_thread_variables(const char *text, struct snug_thread_variables *variables,
                                 struct snug_error *error)
{
    static const char name_characters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                          "abcdefghijklmnopqrstuvwxyz0123456789_";
    struct snug_thread_variables parsed = {.is_from_site = true};

    for (const char *name = text;; name++) {
        const size_t length = strspn(name, name_characters);

        if (length == 0 || length > SNUG_LONGEST_THREAD_VARIABLE || isdigit((unsigned char)*name) ||
            (name[length] && name[length] != ',') || parsed.count == SNUG_MOST_THREAD_VARIABLES)
            return snug_fail(error,
                             "%s is not a list of at most %d variable names of at most %d "
                             "characters, with commas between them",
                             snug_quote(text).text, SNUG_MOST_THREAD_VARIABLES,
                             SNUG_LONGEST_THREAD_VARIABLE);
        memcpy(parsed.names[parsed.count++], name, length);
        name += length;
        if (!*name)
            break;
    }
    *variables = parsed;
    return true;
}

/* Whether a word may come before an assignment in a shell command. */
static bool keeps_assigning(const char *word, size_t length)
{
    static const char *const keywords[] = {"export", "env", "then", "else", "do", "{", NULL};

    for (const char *const *keyword = keywords; *keyword; keyword++) {
        if (strlen(*keyword) == length && strncmp(word, *keyword, length) == 0)
            return true;
    }
    return memchr(word, '=', length) != NULL;
}

/* Finds NAME=... where a shell command starts, which `echo NAME=$NAME` and comments are not. */
static bool script_assigns(const char *script, const char *name)
{
    const size_t name_length = strlen(name);
    bool may_assign = true;

    for (const char *word = script; *word;) {
        const size_t length = strcspn(word, *word == '#' ? "\n" : " \t\n;&|(");

        if (may_assign && strncmp(word, name, name_length) == 0 && word[name_length] == '=')
            return true;
        if (length > 0)
            may_assign = may_assign && keeps_assigning(word, length);
        else if (!isblank((unsigned char)*word))
            may_assign = true;
        word += length > 0 ? length : 1;
    }
    return false;
}

static bool user_sets_any(const struct snug_env *env, const struct snug_thread_variables *variables,
                          const char *script)
{
    for (uint32_t i = 0; i < variables->count; i++) {
        if (*snug_env_text(env, variables->names[i]) || script_assigns(script, variables->names[i]))
            return true;
    }
    return false;
}

void snug_offer_threads(const struct snug_env *env, const struct snug_thread_variables *variables,
                        uint32_t threads, const char *script)
{
    if (user_sets_any(env, variables, script) || user_sets_any(env, &also_respected, script))
        return;
    for (uint32_t i = 0; i < variables->count; i++)
        snug_env_put_number(env, variables->names[i], threads);
    if (threads > NUMEXPR_DEFAULT_LIMIT)
        snug_env_put_number(env, numexpr_limit, threads);
    snug_env_put_number(env, marker, threads);
}

void snug_withdraw_threads(const struct snug_env *env,
                           const struct snug_thread_variables *variables)
{
    for (uint32_t i = 0; i < variables->count; i++)
        snug_env_unset_default(env, marker, variables->names[i]);
    if (snug_env_number(env, marker) > NUMEXPR_DEFAULT_LIMIT)
        snug_env_unset_default(env, marker, numexpr_limit);
    env->put(env->context, marker, NULL);
}
