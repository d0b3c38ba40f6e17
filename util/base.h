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

// Tunes malloc for a long run: a large block that is freed goes back to the system. Otherwise the
// holes that growing tables leave add half as much again to the memory in use.
void alloc_keep_resident_size_low(void);
// Tunes it for a short run instead: the heap starts on huge pages, and keeps what is freed.
void alloc_keep_page_faults_few(void);
// Gives the pages of small freed blocks back to the system.
void alloc_release_free_pages(void);
// Runs before the out-of-memory message, so that the screen can give the terminal back.
void alloc_on_failure(void (*hook)(void));

enum { CACHE_LINE_SIZE = 64 };
#define SMALLEST_PAGE UINT64_C(4096)

// A variable with AUTO_FREE is freed, and one with AUTO_CLOSE is closed, when it goes out of scope.
void cleanup_free(void *pointer_variable);
void cleanup_close(const int *fd);
#define AUTO_FREE CLEANUP(cleanup_free)
#define AUTO_CLOSE CLEANUP(cleanup_close)
