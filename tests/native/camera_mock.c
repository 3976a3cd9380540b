// A V4L2 camera at /dev/video77, for LD_PRELOAD. CAMERA_STORY says what befalls it after
// 20 frames of its first session: "unplugged", "corrupt", "stalls", or nothing. With "slow", its
// raw mode has 5 frames a second, and with "y16" it has 10-bit grey. Each session is appended to the
// file CAMERA_LOG; CAMERA_JPEG is the picture of its MJPEG mode.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { BUFFERS = 16, BYTES = 1 << 22, TROUBLE_AT = 20 };
static int camera = -1, blocking, sessions, frames, queued[BUFFERS];
static struct v4l2_pix_format format = {1920, 1080, V4L2_PIX_FMT_YUYV};
static double due;

static int story(const char *name) { return !strcmp(getenv("CAMERA_STORY"), name); }
static int rate(void) {
  return format.pixelformat != V4L2_PIX_FMT_MJPEG && (story("slow") || format.width > 640) ? 5 : 30;
}
static int fail(int number) { return errno = number, -1; }

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

static int open_at(const char *path, int flags, mode_t mode) {
  if (strcmp(path, "/dev/video77")) return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  camera = memfd_create("camera", 0);
  blocking = !(flags & O_NONBLOCK), frames = 0, sessions++;
  return ftruncate(camera, (off_t)BUFFERS * BYTES) ? -1 : camera;
}

#define OPEN(name)                               \
  int name(const char *path, int flags, ...) {   \
    va_list rest;                                \
    va_start(rest, flags);                       \
    mode_t mode = va_arg(rest, mode_t);          \
    va_end(rest);                                \
    return open_at(path, flags, mode);           \
  }
OPEN(open)
OPEN(open64)

int close(int fd) {
  if (fd == camera) camera = -1;
  return syscall(SYS_close, fd);
}

static unsigned fill(int index) {
  static unsigned char bytes[BYTES];
  unsigned size = 2 * format.width * format.height;
  if (format.pixelformat == V4L2_PIX_FMT_MJPEG) {
    FILE *file = fopen(getenv("CAMERA_JPEG"), "rb");
    size = fread(bytes, 1, BYTES, file);
    fclose(file);
  } else {
    for (unsigned i = 0; i < size / 2; i++) {
      unsigned level = i % format.width * 1023 / (format.width - 1);
      bytes[2 * i] = story("y16") ? level : level >> 2, bytes[2 * i + 1] = story("y16") ? level >> 8 : 128;
    }
    if (format.pixelformat == V4L2_PIX_FMT_GREY) size /= 2;
  }
  return pwrite(camera, bytes, size, (off_t)index * BYTES);
}

static int dequeue(struct v4l2_buffer *buffer) {
  int troubled = sessions == 1 && frames >= TROUBLE_AT, index = 0;
  if (troubled && story("unplugged")) return fail(ENODEV);
  while (index < BUFFERS && !queued[index]) index++;
  while (now() < due || index == BUFFERS || (troubled && story("stalls"))) {
    if (!blocking) return fail(EAGAIN);
    usleep(1000);
  }
  due = now() + 1.0 / rate(), queued[index] = 0;
  buffer->index = index, buffer->bytesused = fill(index);
  buffer->flags = frames++ == TROUBLE_AT && story("corrupt") ? V4L2_BUF_FLAG_ERROR : 0;
  buffer->timestamp.tv_sec = now(), buffer->timestamp.tv_usec = 1e6 * (now() - (long)now());
  return 0;
}

static void set_format(struct v4l2_pix_format *wanted) {
  unsigned own = story("y16") ? V4L2_PIX_FMT_Y16 : story("unplugged") ? V4L2_PIX_FMT_GREY : V4L2_PIX_FMT_YUYV;
  if (wanted->pixelformat != V4L2_PIX_FMT_MJPEG) wanted->pixelformat = own;
  wanted->field = V4L2_FIELD_NONE, format = *wanted;
}

int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *data = va_arg(rest, void *);
  va_end(rest);
  if (fd != camera) return syscall(SYS_ioctl, fd, request, data);
  struct v4l2_buffer *buffer = data;
  struct v4l2_captureparm *timing = &((struct v4l2_streamparm *)data)->parm.capture;
  switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
      ((struct v4l2_capability *)data)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
      return 0;
    case VIDIOC_G_INPUT: return *(int *)data = 0;
    case VIDIOC_G_FMT: return ((struct v4l2_format *)data)->fmt.pix = format, 0;
    case VIDIOC_S_FMT: return set_format(&((struct v4l2_format *)data)->fmt.pix), 0;
    case VIDIOC_G_PARM:
    case VIDIOC_S_PARM:
      timing->capability = V4L2_CAP_TIMEPERFRAME, timing->timeperframe = (struct v4l2_fract){1, rate()};
      return 0;
    case VIDIOC_REQBUFS: return ((struct v4l2_requestbuffers *)data)->count = BUFFERS, 0;
    case VIDIOC_QUERYBUF: return buffer->length = BYTES, buffer->m.offset = buffer->index * BYTES, 0;
    case VIDIOC_QBUF: return queued[buffer->index] = 1, 0;
    case VIDIOC_DQBUF: return dequeue(buffer);
    case VIDIOC_STREAMON: {
      FILE *log = fopen(getenv("CAMERA_LOG"), "a");
      fprintf(log, "%.4s %ux%u\n", (char *)&format.pixelformat, format.width, format.height);
      return fclose(log);
    }
    case VIDIOC_S_INPUT:
    case VIDIOC_ENUMINPUT:
    case VIDIOC_STREAMOFF: return 0;
    default: return fail(ENODATA);
  }
}
