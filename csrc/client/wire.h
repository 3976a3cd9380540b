/* What the library and its child say to each other. edgedrowsy/sdk/wire.py is the other side. */
#ifndef ED_WIRE_H
#define ED_WIRE_H

#include "edgedrowsy.h"

/* The child's descriptors. Its journal outlives it, and only it reads that. */
enum { ED_FD_CHANNEL = 3, ED_FD_FRAMES, ED_FD_JOURNAL, ED_FD_LIFELINE };

/* Only the pages that are written take memory. The largest frame fills it. */
#define ED_SHARED_BYTES ((size_t)8192 * 8192 * 4)

enum { ED_ASK_FRAME, ED_ASK_NO_FRAME, ED_ASK_POLL };
enum { ED_FIRST_RESET = 1, ED_FIRST_SET_DRIVER = 2 };

typedef struct {
  double time_s, speed_kmh;
  int32_t offset, width, height, stride, format, kind, first, reserved;
  char driver[ED_LONGEST_DRIVER];
} ed_request;

/* The child's first answer is its greeting, whose state's time is the setting `unavailable_s`. */
typedef struct {
  int64_t status;
  union {
    ed_state state;
    char problem[sizeof(ed_state)];
  } as;
} ed_answer;

#endif
