/* The C library's calls. It judges nothing: it carries frames to the child and states back, and
 * holds the alerts while another child starts. */
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "child.h"

#define START_S 60.0 /* TensorRT-RTX compiles on a first start. */
#define RETRY_S 0.5
#define CLOSE_S 5.0
/* Those of the first release. A struct that grows must leave these as they are. */
#define FIRST_FRAME_BYTES sizeof(ed_frame)
#define FIRST_STATE_BYTES sizeof(ed_state)
/* Without its first entry, the path no longer holds the host's working directory. */
#define PROGRAM "import sys; del sys.path[0]; from edgedrowsy.cli.child import main; main()"

struct ed_monitor {
  pthread_mutex_t lock;
  ed_child child;
  int ready, frames, journal;
  char *python, *config;
  unsigned char* shared;
  size_t lent;
  double deadline_s, unavailable_s, started_at, retry_at;
  double answered_s;         /* The caller's time of the last answer. */
  ed_request next;           /* It gathers what must be done before the next frame. */
  ed_state last;             /* The last answer. */
  uint32_t reported, polled; /* The alerts that the frame loop, and anyone, last heard. */
  char problem[sizeof(ed_state)];
};

__attribute__((format(printf, 3, 4))) static int fail(ed_monitor* m, int status, const char* form,
                                                      ...) {
  va_list values;
  va_start(values, form);
  vsnprintf(m->problem, sizeof m->problem, form, values);
  va_end(values);
  return status;
}

static int fail_as_told(ed_monitor* m, int status, const ed_answer* answer) {
  return fail(m, status, "%.*s", (int)sizeof answer->as.problem - 1, answer->as.problem);
}

static int start(ed_monitor* m) {
  /* The arguments are only read; -E keeps out the variables of a Python that the host may embed. */
  char* arguments[] = {m->python, (char*)"-E", (char*)"-c", (char*)PROGRAM, m->config, NULL};
  const int error = ed_child_start(&m->child, arguments, m->frames, m->journal);
  m->started_at = ed_now();
  if (!error) return ED_OK;
  m->retry_at = m->started_at + RETRY_S;
  errno = error;
  return fail(m, ED_ERROR_RESTARTING, "cannot start %s: %m; EDGEDROWSY_PYTHON names another",
              m->python);
}

static void give_up_on_child(ed_monitor* m) {
  ed_child_reap(&m->child, 0.02);
  ed_child_end(&m->child, 0);
  m->ready = 0;
}

/* Returns ED_OK once a child has greeted us, waiting up to `wait_s` for that. */
static int await_child(ed_monitor* m, double wait_s) {
  ed_answer greeting;
  ed_child_reap(&m->child, 0);
  if (m->ready) return ED_OK;
  if (!m->child.pid && (ed_now() < m->retry_at || start(m))) return ED_ERROR_RESTARTING;
  const ed_hearing hearing = ed_child_hear(&m->child, &greeting, wait_s);
  if (hearing == ED_SILENT && ed_now() - m->started_at < START_S) return ED_ERROR_RESTARTING;
  if (hearing == ED_HEARD && greeting.status == ED_OK) {
    m->unavailable_s = greeting.as.state.time;
    m->ready = 1;
    return ED_OK;
  }
  give_up_on_child(m);
  /* One that cannot start must not keep a core busy. */
  m->retry_at = (hearing == ED_HEARD ? ed_now() : m->started_at) + RETRY_S;
  if (hearing == ED_HEARD) return fail_as_told(m, ED_ERROR_RESTARTING, &greeting);
  return fail(m, ED_ERROR_RESTARTING,
              "the monitor did not start under %s, whose own message is on standard error",
              m->python);
}

static int ask(ed_monitor* m) {
  ed_answer answer;
  const ed_hearing hearing = ed_child_tell(&m->child, &m->next)
                                 ? ED_GONE
                                 : ed_child_hear(&m->child, &answer, m->deadline_s);
  if (hearing != ED_HEARD) {
    give_up_on_child(m);
    fail(m, ED_ERROR_RESTARTING, "the monitor %s, and is starting again",
         hearing == ED_GONE ? "has ended or been stopped" : "did not answer in time");
    start(m);
    return ED_ERROR_RESTARTING;
  }
  if (answer.status) return fail_as_told(m, ED_ERROR_ARGUMENT, &answer);
  /* An id is safe in the journal only once a frame has carried it. */
  m->next.first &= m->next.kind == ED_ASK_POLL ? ED_FIRST_SET_DRIVER : 0;
  m->last = answer.as.state;
  m->answered_s = m->next.time_s;
  return ED_OK;
}

/* Says where the child finds the frame, and copies it there unless it lies in borrowed memory. */
static int place(ed_monitor* m, const ed_frame* frame) {
  static const int pixel_bytes[] = {1, 2, 1, 1, 2, 2, 3, 3, 4, 4};
  if (frame->format < ED_GRAY8 || frame->format > ED_RGBA)
    return fail(m, ED_ERROR_ARGUMENT, "there is no pixel format %d", frame->format);
  const int64_t row = (int64_t)frame->width * pixel_bytes[frame->format], rows = frame->height;
  const int64_t stride = frame->stride ? frame->stride : row;
  if (!frame->data || row < 1 || rows < 1 || stride < row || stride > INT32_MAX)
    return fail(m, ED_ERROR_ARGUMENT,
                "a frame needs data, a width, a height, and a stride of 0 or at least one row");
  const uint64_t offset = (uintptr_t)frame->data - (uintptr_t)m->shared;
  const int borrowed = offset < m->lent;
  const int64_t pitch = borrowed ? stride : row;
  if ((uint64_t)((rows - 1) * pitch + row) >
      (borrowed ? m->lent - offset : ED_SHARED_BYTES - m->lent))
    return fail(m, ED_ERROR_ARGUMENT, "a frame of %dx%d does not fit in %s", frame->width,
                frame->height, borrowed ? "the borrowed buffer" : "the shared memory");
  m->next.offset = (int32_t)(borrowed ? offset : m->lent);
  m->next.width = frame->width;
  m->next.height = frame->height;
  m->next.stride = (int32_t)pitch;
  m->next.format = frame->format;
  const int64_t pieces = borrowed ? 0 : stride == row ? 1 : rows;
  for (int64_t i = 0; i < pieces; ++i)
    memcpy(m->shared + m->lent + i * row, (const char*)frame->data + i * stride,
           (size_t)(row * rows / pieces));
  return ED_OK;
}

/* Nothing is known but the alerts that were on; if that lasts, `unavailable` joins them. */
static void hold(ed_monitor* m, double time_s, ed_state* state) {
  enum { UNAVAILABLE = 5 };
  memset(state, 0xFF, sizeof *state); /* That is NaN, and -1. */
  memset(state->events, 0, sizeof state->events);
  memcpy(state->reasons, m->last.reasons, sizeof state->reasons);
  memcpy(state->driver, m->last.driver, sizeof state->driver);
  state->time = time_s;
  state->status = ED_STATUS_CAMERA_FAULT;
  state->eye_state = ED_EYES_HIDDEN;
  state->has_face = state->event_count = state->reserved = 0;
  state->alerts = m->last.alerts;
  state->muted = m->last.muted;
  if (isnan(m->answered_s)) m->answered_s = time_s;
  if (m->ready || (state->alerts & ED_ALERT_UNAVAILABLE)) return;
  if (time_s - m->answered_s >= m->unavailable_s) {
    state->alerts |= ED_ALERT_UNAVAILABLE;
    state->reasons[UNAVAILABLE].since = m->answered_s;
    strcpy(state->reasons[UNAVAILABLE].cause, "no_frames");
  }
}

static int call(ed_monitor* m, int kind, const ed_frame* frame, double time_s, double speed_kmh,
                ed_state* out, size_t out_size) {
  ed_state state;
  int cancel, status;
  if (!m) return ED_ERROR_ARGUMENT;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel); /* It would leave the lock held. */
  pthread_mutex_lock(&m->lock);
  m->next.kind = kind;
  m->next.time_s = time_s;
  m->next.speed_kmh = speed_kmh;
  if (!out || out_size < FIRST_STATE_BYTES || !isfinite(time_s))
    status = fail(m, ED_ERROR_ARGUMENT, "a call needs a finite time, and a whole ed_state");
  else if (!(status = frame ? place(m, frame) : ED_OK) && !(status = await_child(m, 0)))
    status = ask(m);
  if (status == ED_OK)
    state = m->last;
  else
    hold(m, isfinite(time_s) ? time_s : m->answered_s, &state);
  if (out && out_size >= FIRST_STATE_BYTES) {
    /* Only we know what the caller has heard, whichever child said it. */
    const uint32_t before = kind == ED_ASK_POLL ? m->polled : m->reported;
    if (status == ED_ERROR_ARGUMENT) state.alerts = before;
    state.raised = state.alerts & ~before;
    state.cleared = before & ~state.alerts;
    state.size = sizeof state;
    if (status != ED_ERROR_ARGUMENT) m->polled = state.alerts;
    if (kind != ED_ASK_POLL) m->reported = state.alerts;
    memset(out, 0, out_size);
    memcpy(out, &state, sizeof state);
  }
  pthread_mutex_unlock(&m->lock);
  pthread_setcancelstate(cancel, &cancel);
  return status;
}

int ed_update_sized(ed_monitor* m, const ed_frame* frame, double time_s, double speed_kmh,
                    ed_state* state, size_t frame_size, size_t state_size) {
  static const ed_frame refused = {NULL, 0, 0, 0, ED_GRAY8};
  if (frame && frame_size < FIRST_FRAME_BYTES) frame = &refused;
  return call(m, frame ? ED_ASK_FRAME : ED_ASK_NO_FRAME, frame, time_s, speed_kmh, state,
              state_size);
}

int ed_poll_sized(ed_monitor* m, double time_s, ed_state* state, size_t state_size) {
  return call(m, ED_ASK_POLL, NULL, time_s, NAN, state, state_size);
}

int(ed_update)(ed_monitor* m, const ed_frame* frame, double time_s, double speed_kmh,
               ed_state* state) {
  return ed_update_sized(m, frame, time_s, speed_kmh, state, FIRST_FRAME_BYTES, FIRST_STATE_BYTES);
}

int(ed_poll)(ed_monitor* m, double time_s, ed_state* state) {
  return ed_poll_sized(m, time_s, state, FIRST_STATE_BYTES);
}

static int prepare(ed_monitor* m, const char* config_path) {
  m->deadline_s = 0.5;
  m->answered_s = NAN;
  m->frames = ed_shared_memory("edgedrowsy-frames", ED_SHARED_BYTES);
  m->journal = ed_shared_memory("edgedrowsy-journal", 0);
  void* shared = mmap(NULL, ED_SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, m->frames, 0);
  m->shared = shared == MAP_FAILED ? NULL : shared;
  if (!m->shared || m->journal < 0 || !(m->python = ed_find_python()))
    return fail(m, ED_ERROR_RESTARTING, "cannot set up shared memory: %m");
  madvise(shared, ED_SHARED_BYTES, MADV_DONTDUMP); /* A core dump must hold no picture of ours. */
  if (config_path && !(m->config = strdup(config_path))) return fail(m, ED_ERROR_RESTARTING, "%m");
  return await_child(m, START_S);
}

ed_monitor* ed_open(const char* config_path, char* error, size_t error_size) {
  ed_monitor* m = calloc(1, sizeof *m);
  if (m) pthread_mutex_init(&m->lock, NULL);
  const int failed = !m || prepare(m, config_path);
  if (error && error_size)
    snprintf(error, error_size, "%s", !m ? "out of memory" : failed ? m->problem : "");
  if (!failed) return m;
  ed_close(m);
  return NULL;
}

void ed_close(ed_monitor* m) {
  if (!m) return;
  ed_child_reap(&m->child, 1);
  ed_child_end(&m->child, m->ready ? CLOSE_S : 0);
  ed_child_reap(&m->child, 1);
  if (m->shared) munmap(m->shared, ED_SHARED_BYTES);
  if (m->frames >= 0) close(m->frames);
  if (m->journal >= 0) close(m->journal);
  pthread_mutex_destroy(&m->lock);
  free(m->python);
  free(m->config);
  free(m);
}

void* ed_buffer(ed_monitor* m, size_t bytes) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  void* piece = NULL;
  if (!m) return NULL;
  pthread_mutex_lock(&m->lock);
  if (bytes && bytes <= ED_SHARED_BYTES - m->lent) {
    piece = m->shared + m->lent;
    m->lent += (bytes + page - 1) / page * page;
  } else {
    fail(m, ED_ERROR_ARGUMENT, "a buffer needs a size, and all of them may take 256 MiB");
  }
  pthread_mutex_unlock(&m->lock);
  return piece;
}

int ed_set_driver(ed_monitor* m, const char* id) {
  const size_t length = id ? strnlen(id, ED_LONGEST_DRIVER + 1) : 0;
  int status = ED_OK;
  if (!m) return ED_ERROR_ARGUMENT;
  pthread_mutex_lock(&m->lock);
  if (length > ED_LONGEST_DRIVER) {
    status = fail(m, ED_ERROR_ARGUMENT, "a driver's id has at most %d bytes", ED_LONGEST_DRIVER);
  } else {
    memset(m->next.driver, 0, sizeof m->next.driver);
    if (id) memcpy(m->next.driver, id, length);
    m->next.first |= ED_FIRST_SET_DRIVER;
  }
  pthread_mutex_unlock(&m->lock);
  return status;
}

int ed_reset(ed_monitor* m) {
  if (!m) return ED_ERROR_ARGUMENT;
  pthread_mutex_lock(&m->lock);
  m->next.first = ED_FIRST_RESET;
  m->reported = m->polled = 0;
  m->answered_s = NAN;
  memset(&m->last, 0, sizeof m->last);
  pthread_mutex_unlock(&m->lock);
  return ED_OK;
}

int ed_set_deadline(ed_monitor* m, double seconds) {
  int status = ED_OK;
  if (!m) return ED_ERROR_ARGUMENT;
  pthread_mutex_lock(&m->lock);
  if (seconds > 0 && isfinite(seconds))
    m->deadline_s = seconds;
  else
    status = fail(m, ED_ERROR_ARGUMENT, "a deadline must be above 0, and finite");
  pthread_mutex_unlock(&m->lock);
  return status;
}

char* ed_error(ed_monitor* m, char* text, size_t size) {
  if (m) pthread_mutex_lock(&m->lock);
  if (text && size) snprintf(text, size, "%s", m ? m->problem : "there is no monitor");
  if (m) pthread_mutex_unlock(&m->lock);
  return text;
}

const char* ed_alert_name(uint32_t alert) {
  static const char* const names[] = {"drowsy",       "microsleep", "sleep",
                                      "unresponsive", "distracted", "unavailable"};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i)
    if (alert == 1u << i) return names[i];
  return NULL;
}
