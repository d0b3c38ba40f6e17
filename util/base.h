// What every file needs: fixed-width types, allocation that cannot fail, and cleanup by scope.
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define RETURNS_MEMORY __attribute__((returns_nonnull, warn_unused_result))

// These end the program with a message when memory runs out. Sizes read from input are checked
// against a limit before they get here.
void *alloc_zeroed(size_t count, size_t size) RETURNS_MEMORY;
void *alloc_resize(void *memory, size_t count, size_t size) RETURNS_MEMORY;
char *alloc_string(const char *text) RETURNS_MEMORY;
char *alloc_format(const char *format, ...) PRINTF_LIKE(1, 2) RETURNS_MEMORY;
#define alloc_one(type) ((type *)alloc_zeroed(1, sizeof(type)))

// For a block from malloc, or NULL, which it gives back. A large one is then filled faster.
void *alloc_prefer_huge_pages(void *memory, size_t size);
// From now on, a large table that is freed goes back to the system. Otherwise the holes that tables
// leave as they grow and merge come to half as much again as the history itself.
void alloc_keep_resident_size_low(void);
// For a short run instead: the heap starts on huge pages, and keeps what is freed.
void alloc_keep_page_faults_few(void);
// The holes that smaller tables leave go back only through this.
void alloc_release_free_pages(void);
// Runs before the out-of-memory message, so that the screen can give the terminal back.
void alloc_on_failure(void (*hook)(void));

enum { CACHE_LINE_SIZE = 64 };

void cleanup_free(void *pointer_variable);
void cleanup_close(const int *fd);
#define AUTO_FREE CLEANUP(cleanup_free)
#define AUTO_CLOSE CLEANUP(cleanup_close)
