/* Plays frames through the C library, and prints each state as JSON.
 * play FORMAT WIDTH HEIGHT [STRIDE ROWS [borrow]] < a double's time, then the frame, and so on */
#include <edgedrowsy.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void numbers(const char* name, const double* values, int count) {
  printf("\"%s\": [", name);
  for (int i = 0; i < count; ++i) {
    if (isnan(values[i]))
      printf("null");
    else
      printf("%.17g", values[i]);
    printf(i + 1 < count ? "," : "");
  }
  printf("], ");
}

static void alerts(const char* name, uint32_t bits) {
  printf("\"%s\": [", name);
  for (uint32_t bit = 1; bits; bit <<= 1)
    if (bits & bit) printf("\"%s\"%s", ed_alert_name(bit), (bits &= ~bit) ? "," : "");
  printf("], ");
}

static void print(const ed_state* s) {
  static const char* const statuses[] = {[ED_STATUS_TRACKING] = "tracking",
                                         [ED_STATUS_NO_FACE] = "no_face",
                                         [ED_STATUS_EYES_HIDDEN] = "eyes_hidden",
                                         [ED_STATUS_CAMERA_FAULT] = "camera_fault"};
  static const char* const eyes[] = {[ED_EYES_OPEN] = "open",
                                     [ED_EYES_LOWERED] = "lowered",
                                     [ED_EYES_NARROWED] = "narrowed",
                                     [ED_EYES_SHUT] = "shut",
                                     [ED_EYES_HIDDEN] = "hidden"};
  static const char* const kinds[] = {[ED_EVENT_BLINK] = "blink",
                                      [ED_EVENT_CLOSURE] = "closure",
                                      [ED_EVENT_YAWN] = "yawn",
                                      [ED_EVENT_DRIVER_CHANGE] = "driver_change"};
  const double plain[] = {s->time, s->openness, s->coverage, s->perclos, s->distraction};
  const double angles[] = {s->face.yaw, s->face.pitch, s->face.roll, s->gaze.yaw, s->gaze.pitch};
  printf("{");
  numbers("plain", plain, 5);
  numbers("angles", angles, 5);
  numbers("eyelids", s->eyelids, 2);
  numbers("probabilities", s->probabilities, 4);
  numbers("box", s->face.box, 4);
  numbers("right", s->face.eyes[0], 2);
  numbers("left", s->face.eyes[1], 2);
  alerts("alerts", s->alerts);
  alerts("raised", s->raised);
  alerts("cleared", s->cleared);
  alerts("muted", s->muted);
  printf("\"events\": [");
  for (int i = 0; i < s->event_count; ++i)
    printf("%s[\"%s\",%.17g,%.17g]", i ? "," : "", kinds[s->events[i].kind], s->events[i].start,
           s->events[i].end);
  printf("], \"reasons\": [");
  for (int i = 0, n = 0; i < ED_MOST_ALERTS; ++i)
    if (s->alerts & 1u << i)
      printf("%s[%.17g,\"%s\"]", n++ ? "," : "", s->reasons[i].since, s->reasons[i].cause);
  printf("], \"names\": [\"%s\",\"%s\"], ", statuses[s->status], eyes[s->eye_state]);
  printf("\"whole\": [%d,%d,%d]}\n", s->level, s->facing_road, s->has_face);
}

int main(int count, char** words) {
  char problem[512];
  ed_state state;
  double time_s;
  ed_frame frame = {NULL, atoi(words[2]), atoi(words[3]), count > 4 ? atoi(words[4]) : 0,
                    atoi(words[1])};
  const size_t bytes =
      (size_t)(count > 4 ? frame.stride * atoi(words[5]) : frame.width * frame.height);
  ed_monitor* monitor = ed_open(NULL, problem, sizeof problem);
  if (!monitor) return fprintf(stderr, "%s\n", problem), 1;
  void *own = malloc(bytes), *pixels = count > 6 ? ed_buffer(monitor, bytes) : own;
  frame.data = pixels;
  int status = ed_set_deadline(monitor, 30); /* The machine may be busy. */
  while (!status && fread(&time_s, sizeof time_s, 1, stdin) && fread(pixels, bytes, 1, stdin))
    if (!(status = ed_update(monitor, &frame, time_s, NAN, &state))) print(&state);
  if (status) fprintf(stderr, "%s\n", ed_error(monitor, problem, sizeof problem));
  ed_close(monitor);
  free(own);
  return status != 0;
}
