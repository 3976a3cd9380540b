/* The child process, and the channel to it. Nothing here installs a handler or raises a signal in
 * the host, and nothing waits without a limit. */
#ifndef ED_CHILD_H
#define ED_CHILD_H

#include <sys/types.h>

#include "wire.h"

typedef struct {
  pid_t pid;   /* 0 while there is none. */
  pid_t dying; /* Killed, but not yet reaped. */
  int channel, lifeline;
} ed_child;

typedef enum { ED_HEARD, ED_SILENT, ED_GONE } ed_hearing;

double ed_now(void);

/* Memory with no name, for this user alone. Returns its descriptor, or -1. */
int ed_shared_memory(const char* label, size_t bytes);

/* The interpreter that has this library's package; free it. NULL without memory. */
char* ed_find_python(void);

/* `arguments` ends with NULL. Returns 0, or an errno. */
int ed_child_start(ed_child*, char* const arguments[], int frames, int journal);

int ed_child_tell(ed_child*, const ed_request*);

/* A child that has been stopped counts as gone. */
ed_hearing ed_child_hear(ed_child*, ed_answer*, double wait_s);

/* Gives it `grace_s` to end by itself, then kills it. */
void ed_child_end(ed_child*, double grace_s);

/* Returns whether a killed child is still there after `wait_s`. */
int ed_child_reap(ed_child*, double wait_s);

#endif
