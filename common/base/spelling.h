/* common/base/spelling.h - guesses which word a mistyped one was meant to be. */
#ifndef COMMON_BASE_SPELLING_H
#define COMMON_BASE_SPELLING_H

/*
 * Returns "did you mean A or B? ", naming the closest of the space-separated `words` and all that
 * begin with `typed`; or "" if there are none. Ignores case. The caller frees it.
 */
char *spelling_suggest(const char *typed, const char *words);

#endif
