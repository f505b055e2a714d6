/* common/base/text.h - keep other people's text harmless wherever it is written. */
#ifndef COMMON_BASE_TEXT_H
#define COMMON_BASE_TEXT_H

#include <jansson.h>

/* Returns a copy in valid UTF-8 with '?' for each control character. Free with g_free. */
char *text_printable(const char *text);

/*
 * Returns `word` as a shell reads it back, quoted only where needed. What is not printable takes
 * $'...', which bash and zsh know. Free with g_free.
 */
char *text_shell_word(const char *word);

/* Returns a NULL-terminated argument list as a printable shell command. Free with g_free. */
char *text_command(char *const *argv);

/* Returns a JSON string, with bytes that are not UTF-8 replaced; JSON null for NULL. */
json_t *text_json(const char *text);

#endif
