/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/conf/lexer.h"

#include <string.h>

#include "common/text.h"

#define BLANKS " \t\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct snug_lexer snug_lexer_over(char *text)
{
    return (struct snug_lexer){.rest = text, .next_line_number = 1};
}

/* Copies one line of the file to `end`, without its comment or trailing blanks. */
static char *copy_line(struct snug_lexer *lexer, char *end)
{
    const char *const start = end;
    char *from = lexer->rest;

    /* On any line: files that are joined with cat keep their marks. */
    if (strncmp(from, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        from += strlen(BYTE_ORDER_MARK);
    while (*from && !strchr("#\r\n", *from)) {
        if (from[0] == '\\' && from[1] == '#')
            from++;
        *end++ = *from++;
    }
    from += strcspn(from, "\r\n");
    if (from[0] == '\r' && from[1] == '\n')
        from++;
    lexer->rest = *from ? from + 1 : from;
    lexer->next_line_number++;
    while (end > start && strchr(BLANKS, end[-1]))
        end--;
    return end;
}

char *snug_lexer_line(struct snug_lexer *lexer)
{
    char *const line = lexer->rest;

    if (!*line)
        return NULL;
    lexer->line_number = lexer->next_line_number;

    char *end = copy_line(lexer, line);

    while (end > line && end[-1] == '\\')
        end = copy_line(lexer, end - 1);
    *end = '\0';
    return line;
}

static bool take_value(char **line, char **value, struct snug_error *error)
{
    char *const start = *line + strspn(*line, BLANKS);
    const bool is_quoted = *start == '"' || *start == '\'';
    char *const end = is_quoted ? strchr(start + 1, *start) : start + strcspn(start, BLANKS);

    if (!end)
        return snug_fail(error, "the quote in %s is never closed", snug_quote(start).text);
    if (is_quoted && end[1] && !strchr(BLANKS, end[1]))
        return snug_fail(error, "a space must follow the closing quote in %s",
                         snug_quote(start).text);
    *value = start + is_quoted;
    *line = *end ? end + 1 : end;
    *end = '\0';
    return true;
}

bool snug_lexer_pair(char **line, char **key, char **value, struct snug_error *error)
{
    char *const start = *line + strspn(*line, BLANKS);
    char *const end = start + strcspn(start, BLANKS "=");
    char *const sign = end + strspn(end, BLANKS);
    const bool has_value = *sign == '=';

    *key = *start ? start : NULL;
    *value = NULL;
    if (*start == '=')
        return snug_fail(error, "a key is missing before %s", snug_quote(start).text);
    *line = sign + has_value;
    *end = '\0';
    return !has_value || take_value(line, value, error);
}
