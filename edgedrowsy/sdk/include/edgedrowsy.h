/* edgedrowsy for C99 and C++: the monitor runs in a child process, so that its failure is never
 * yours. Any thread may make any call but ed_close; those on one monitor take turns. A process that
 * forks must leave its monitors to the parent. docs/c.md is the manual. */
#ifndef EDGEDROWSY_H
#define EDGEDROWSY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct ed_monitor ed_monitor;

enum {
  ED_OK = 0,
  ED_ERROR_ARGUMENT = -1,  /* The call changed nothing. */
  ED_ERROR_RESTARTING = -2 /* The monitor has crashed or hung. Keep calling. */
};

/* Of ED_NV12 and ED_I420 only the first plane is read. ED_GRAY16 is in the machine's byte order. */
enum { ED_GRAY8, ED_GRAY16, ED_NV12, ED_I420, ED_YUYV, ED_UYVY, ED_BGR, ED_RGB, ED_BGRA, ED_RGBA };

typedef struct ed_frame {
  const void* data;
  int width, height;
  int stride; /* Bytes from one row to the next; 0 if there is no padding. */
  int format;
} ed_frame;

enum {
  ED_ALERT_DROWSY = 1 << 0,
  ED_ALERT_MICROSLEEP = 1 << 1,
  ED_ALERT_SLEEP = 1 << 2,
  ED_ALERT_UNRESPONSIVE = 1 << 3,
  ED_ALERT_DISTRACTED = 1 << 4,
  ED_ALERT_UNAVAILABLE = 1 << 5
};
enum { ED_STATUS_TRACKING, ED_STATUS_NO_FACE, ED_STATUS_EYES_HIDDEN, ED_STATUS_CAMERA_FAULT };
enum { ED_EYES_OPEN, ED_EYES_LOWERED, ED_EYES_NARROWED, ED_EYES_SHUT, ED_EYES_HIDDEN };
enum { ED_EVENT_BLINK, ED_EVENT_CLOSURE, ED_EVENT_YAWN, ED_EVENT_DRIVER_CHANGE };
enum { ED_MOST_ALERTS = 8, ED_MOST_EVENTS = 4, ED_LONGEST_DRIVER = 64 };

typedef struct ed_face {
  double box[4];     /* x, y, width, height */
  double eyes[2][2]; /* The driver's right eye, then their left. */
  double yaw, pitch, roll;
} ed_face;

typedef struct ed_gaze {
  double yaw, pitch;
} ed_gaze;

typedef struct ed_event {
  double start, end;
  int32_t kind, reserved;
} ed_event;

typedef struct ed_reason {
  double since;
  char cause[24]; /* Such as "eyes_shut"; empty while its alert is off. */
} ed_reason;

/* Python's State. What is None there is NaN here, or -1 for a whole number. */
typedef struct ed_state {
  uint32_t size;                           /* The bytes that the library has filled in. */
  uint32_t alerts, raised, cleared, muted; /* ED_ALERT_ bits. */
  int32_t status, eye_state, level, facing_road, has_face, event_count, reserved;
  double time, speed_kmh, eyelids[2], openness, probabilities[4], coverage, perclos, distraction;
  ed_gaze gaze;
  ed_face face;
  ed_event events[ED_MOST_EVENTS];
  ed_reason reasons[ED_MOST_ALERTS];  /* That of the alert 1 << i is at i. */
  char driver[ED_LONGEST_DRIVER + 8]; /* UTF-8; empty if no id is set. */
} ed_state;

/* Starts a monitor with the options of `edgedrowsy run --config`, or with none for NULL. On failure
 * it returns NULL, and says why in `error` unless that is NULL. */
ed_monitor* ed_open(const char* config_path, char* error, size_t error_size);

/* Judges a frame; NULL says that none came. `speed_kmh` is NAN if unknown. `state` is filled in on
 * an error too: it then holds the alerts that were on. */
int ed_update(ed_monitor*, const ed_frame*, double time_s, double speed_kmh, ed_state*);

/* The state at `time_s` if no frame has come, for a watchdog thread. */
int ed_poll(ed_monitor*, double time_s, ed_state*);

/* Memory that the monitor reads in place: a frame that lies within it is not copied. Each call
 * gives another piece, aligned to a page and valid until ed_close. NULL once 256 MiB are out. */
void* ed_buffer(ed_monitor*, size_t bytes);

/* Says who drives from the next frame on, in UTF-8; NULL is nobody known. */
int ed_set_driver(ed_monitor*, const char* id);

/* Starts again from the next call, with a new driver and a new clock. */
int ed_reset(ed_monitor*);

/* How long a call waits before it takes the monitor for hung: 0.5 s at first. */
int ed_set_deadline(ed_monitor*, double seconds);

/* Copies out the reason for the latest error, and returns `text`. */
char* ed_error(ed_monitor*, char* text, size_t size);

/* Such as "sleep" for ED_ALERT_SLEEP; NULL for anything but one alert's bit. */
const char* ed_alert_name(uint32_t alert);

/* Lets the monitor finish its outputs, for up to 5 s, and frees everything. */
void ed_close(ed_monitor*);

/* Each struct's size goes with it, so that later releases can add fields at the end. Without the
 * macros, as through dlsym, the structs are taken to be those of the first release. */
int ed_update_sized(ed_monitor*, const ed_frame*, double, double, ed_state*, size_t, size_t);
int ed_poll_sized(ed_monitor*, double, ed_state*, size_t);
#define ed_update(...) ed_update_sized(__VA_ARGS__, sizeof(ed_frame), sizeof(ed_state))
#define ed_poll(...) ed_poll_sized(__VA_ARGS__, sizeof(ed_state))

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
