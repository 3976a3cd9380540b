#define _GNU_SOURCE
#include "child.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef ED_PYTHON
#define ED_PYTHON "python3"
#endif

enum { LOOK_EVERY_MS = 25, FIRST_FREE_FD = 10 };

double ed_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void drop(int* fd) {
  if (*fd >= 0) close(*fd);
  *fd = -1;
}

/* Moves a descriptor out of the way of those that the child gets, and of a closed stdout. */
static int lifted(int fd) {
  const int higher = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, FIRST_FREE_FD);
  drop(&fd);
  return higher;
}

int ed_shared_memory(const char* label, size_t bytes) {
  int fd = lifted(memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  /* Sealed, since a child that shrank it would give the host a SIGBUS. */
  if (fd >= 0 && (fchmod(fd, S_IRUSR | S_IWUSR) || ftruncate(fd, (off_t)bytes) ||
                  fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK)))
    drop(&fd);
  return fd;
}

char* ed_find_python(void) {
  static const char inside = 0;
  const char* named = secure_getenv("EDGEDROWSY_PYTHON");
  char* path = NULL;
  Dl_info library;
  if (named && *named) return strdup(named);
  /* The library lies in PREFIX/lib/pythonX.Y/site-packages/edgedrowsy/sdk/lib. */
  char* own =
      ED_PYTHON[0] != '/' && dladdr(&inside, &library) ? realpath(library.dli_fname, NULL) : NULL;
  char* slash = NULL;
  for (int level = 0; own && level < 7 && (slash = strrchr(own, '/')); ++level) *slash = 0;
  if (!slash || asprintf(&path, "%s/bin/%s", own, ED_PYTHON) < 0) path = NULL;
  free(own);
  if (path && access(path, X_OK) == 0) return path;
  free(path);
  return strdup(ED_PYTHON);
}

static int spawn(pid_t* pid, char* const arguments[], const int given[4]) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t manner;
  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&manner);
  int error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (int i = 0; i < 4 && !error; ++i)
    error = posix_spawn_file_actions_adddup2(&files, given[i], ED_FD_CHANNEL + i);
  posix_spawnattr_setsigmask(&manner, &none);
  posix_spawnattr_setsigdefault(&manner, &all);
  /* In a session of its own, the terminal's Ctrl-C and Ctrl-Z reach only the host. */
  posix_spawnattr_setflags(&manner,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
  if (!error) error = posix_spawnp(pid, arguments[0], &files, &manner, arguments, environ);
  posix_spawnattr_destroy(&manner);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

int ed_child_start(ed_child* child, char* const arguments[], int frames, int journal) {
  int ends[4] = {-1, -1, -1, -1}, error = 0; /* The channel's, then the lifeline's. */
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) || pipe2(ends + 2, O_CLOEXEC))
    error = errno;
  for (int i = 0; i < 4; ++i)
    if ((ends[i] = lifted(ends[i])) < 0 && !error) error = errno;
  const int given[] = {ends[1], frames, journal, ends[2]};
  if (!error) error = spawn(&child->pid, arguments, given);
  if (error) {
    child->pid = 0;
    drop(ends);
    drop(ends + 3);
  } else {
    /* Once our end closes, as it does however the host dies, the kernel kills the child, even one
     * that hangs. PR_SET_PDEATHSIG would do that as soon as this one thread ended. */
    fcntl(ends[2], F_SETOWN, child->pid);
    fcntl(ends[2], F_SETSIG, SIGKILL);
    fcntl(ends[2], F_SETFL, O_ASYNC);
    child->channel = ends[0];
    child->lifeline = ends[3];
  }
  drop(ends + 1);
  drop(ends + 2);
  return error;
}

int ed_child_tell(ed_child* child, const ed_request* request) {
  return send(child->channel, request, sizeof *request, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? errno
                                                                                         : 0;
}

/* Whether it is still ours and has not ended, so that its number is nobody else's. */
static int runs(pid_t pid, int or_else) {
  siginfo_t news;
  memset(&news, 0, sizeof news);
  return waitid(P_PID, (id_t)pid, &news, WEXITED | WNOHANG | WNOWAIT | or_else) == 0 &&
         !news.si_pid;
}

ed_hearing ed_child_hear(ed_child* child, ed_answer* answer, double wait_s) {
  const double until = ed_now() + wait_s;
  for (;;) {
    struct pollfd channel = {child->channel, POLLIN, 0};
    const int slice_ms = wait_s <= 0 ? 0 : wait_s < 1e-3 * LOOK_EVERY_MS ? 1 : LOOK_EVERY_MS;
    const int ready = poll(&channel, 1, slice_ms);
    if (ready > 0) {
      const ssize_t bytes = recv(child->channel, answer, sizeof *answer, MSG_DONTWAIT);
      return bytes == (ssize_t)sizeof *answer ? ED_HEARD : ED_GONE;
    }
    if (!runs(child->pid, WSTOPPED) && poll(&channel, 1, 0) <= 0) return ED_GONE;
    if (wait_s <= 0)
      return ED_SILENT; /* After one last look, in case the host itself was held up. */
    wait_s = until - ed_now();
  }
}

void ed_child_end(ed_child* child, double grace_s) {
  if (!child->pid) return;
  const double until = ed_now() + grace_s;
  shutdown(child->channel, SHUT_WR);
  while (ed_now() < until && runs(child->pid, WSTOPPED)) poll(NULL, 0, 2);
  if (runs(child->pid, 0)) kill(child->pid, SIGKILL);
  drop(&child->channel);
  drop(&child->lifeline);
  child->dying = child->pid;
  child->pid = 0;
}

int ed_child_reap(ed_child* child, double wait_s) {
  const double until = ed_now() + wait_s;
  while (child->dying) {
    /* An error says that the host has reaped it. */
    if (waitpid(child->dying, NULL, WNOHANG) != 0)
      child->dying = 0;
    else if (ed_now() >= until)
      break;
    else
      poll(NULL, 0, 1);
  }
  return child->dying != 0;
}
