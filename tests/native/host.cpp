// Hosts that put the C library under strain. Standard input holds 320x240 frames: 16 of open eyes,
// then 16 of shut ones. `host SCENE [N]` exits with 0 if all held.
#include <dirent.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <edgedrowsy.hpp>
#include <fstream>
#include <thread>
#include <vector>

#define REQUIRE(holds) \
  ((holds) ? void() : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #holds), std::_Exit(1)))

namespace {

constexpr int kWidth = 320, kHeight = 240, kEach = 16;
unsigned char pictures[2 * kEach][kWidth * kHeight];

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::vector<std::string> entries(const std::string& path) {
  std::vector<std::string> names;
  DIR* folder = opendir(path.c_str());
  while (const dirent* entry = readdir(folder))
    if (entry->d_name[0] != '.') names.push_back(entry->d_name);
  closedir(folder);
  return names;
}

std::vector<pid_t> children() {
  std::vector<pid_t> found;
  for (const std::string& name : entries("/proc")) {
    std::string line;
    std::getline(std::ifstream("/proc/" + name + "/stat"), line);
    const std::size_t end = line.rfind(')');
    if (std::atoi(name.c_str()) && end != std::string::npos &&
        std::atoi(line.c_str() + end + 4) == getpid())
      found.push_back(std::atoi(name.c_str()));
  }
  return found;
}

struct Drive {
  edgedrowsy::Monitor monitor;
  ed_state state = {};
  int index = 0;

  Drive() { monitor.set_deadline(30); }  // The machine may be busy.

  int step(bool shut, double speed_kmh = NAN) {
    const ed_frame frame = {pictures[shut * kEach + index % kEach], kWidth, kHeight, 0, ED_GRAY8};
    const int status = ed_update(monitor.get(), &frame, index / 30.0, speed_kmh, &state);
    index += status == ED_OK;
    return status;
  }

  void play(double seconds, bool shut) {
    for (int i = 0; i < 30 * seconds; ++i) REQUIRE(step(shut) == ED_OK);
  }
};

// Prints how long each outage lasted, and the longest call within it.
void kills(int count) {
  Drive drive;
  drive.play(2, false);
  drive.play(3.5, true);
  drive.monitor.set_driver("Ünal 7");  // The first kill follows at once.
  drive.step(true);
  for (int round = 0; round < count; ++round) {
    const uint32_t before = drive.state.alerts;
    const double since = drive.state.reasons[1].since, began = now();
    double longest = 0;
    REQUIRE(before & ED_ALERT_SLEEP);
    const pid_t victim = children().back();
    const int way = round % 2 ? SIGSTOP : SIGKILL;
    siginfo_t news;
    kill(victim, way);
    waitid(P_PID, victim, &news, WEXITED | WSTOPPED | WNOWAIT);
    for (int calls = 0;; ++calls) {
      const double called = now();
      const int status = drive.step(true);
      longest = std::max(longest, now() - called);
      REQUIRE((drive.state.alerts & before) == before && !drive.state.cleared);
      REQUIRE(!std::strcmp(drive.state.driver, "Ünal 7") && now() - began < 60);
      if (status == ED_OK && calls) break;
      REQUIRE(status == ED_ERROR_RESTARTING && drive.state.status == ED_STATUS_CAMERA_FAULT);
      usleep(5000);
    }
    std::printf("%.3f %.3f\n", now() - began, longest);
    for (int i = 0; i < 40; ++i) {
      REQUIRE(drive.step(true) == ED_OK && !drive.state.cleared && !drive.state.event_count);
      REQUIRE(round > 20 || std::abs(drive.state.reasons[1].since - since) < 0.2);
    }
    REQUIRE(children().size() == 1);
  }
  REQUIRE(count < 3 || drive.state.alerts & ED_ALERT_UNRESPONSIVE);
  drive.play(2, false);
  REQUIRE(!(drive.state.alerts & ~ED_ALERT_DROWSY));
}

void threads() {
  std::vector<std::thread> hosts;
  for (const bool shut : {false, true})
    hosts.emplace_back([shut] {
      std::unique_ptr<Drive> drive;
      std::thread([&] { drive = std::make_unique<Drive>(); }).join();  // Its opener is gone.
      std::atomic<bool> done{false};
      std::thread watchdog([&] {
        for (; !done; usleep(500)) REQUIRE(drive->monitor.poll(0).size == sizeof(ed_state));
      });
      drive->play(2, shut);
      REQUIRE(drive->state.alerts == shut * uint32_t{ED_ALERT_MICROSLEEP});
      done = true;
      watchdog.join();
    });
  for (std::thread& host : hosts) host.join();
}

void calls() {
  char text[256];
  REQUIRE(!ed_open("/nowhere.toml", text, sizeof text) && std::strstr(text, "nowhere.toml"));
  Drive drive;
  ed_monitor* monitor = drive.monitor.get();
  for (int i = 0; i < 45; ++i) REQUIRE(drive.step(true, 3) == ED_OK);
  REQUIRE(!drive.state.alerts && drive.state.muted == ED_ALERT_MICROSLEEP &&
          drive.state.speed_kmh == 3);
  drive.play(0.1, true);
  unsigned char* lent = drive.monitor.buffer(4096);
  const ed_frame bad[] = {{nullptr, 320, 240, 0, ED_GRAY8},
                          {pictures, 320, 240, 100, ED_GRAY8},
                          {pictures, -1, 240, 0, ED_GRAY8},
                          {pictures, 320, 240, 0, 99},
                          {pictures, 8, 8, 0, ED_GRAY8},
                          {lent, 320, 240, 0, ED_GRAY8},
                          {pictures, 1 << 30, 1 << 30, 0, ED_RGBA},
                          {lent + 1, 32, 32, 0, ED_GRAY16}};
  ed_state state;
  for (const ed_frame& frame : bad) {
    REQUIRE(ed_update(monitor, &frame, 9, NAN, &state) == ED_ERROR_ARGUMENT);
    REQUIRE(state.alerts == ED_ALERT_MICROSLEEP && !state.cleared && *ed_error(monitor, text, 9));
  }
  REQUIRE(ed_update(monitor, nullptr, NAN, NAN, &state) == ED_ERROR_ARGUMENT);
  REQUIRE(ed_update(monitor, nullptr, 9, INFINITY, &state) == ED_ERROR_ARGUMENT);
  REQUIRE(ed_update(monitor, nullptr, 9, NAN, nullptr) == ED_ERROR_ARGUMENT);
  REQUIRE(ed_update(nullptr, nullptr, 9, NAN, &state) == ED_ERROR_ARGUMENT);
  REQUIRE(ed_set_driver(monitor, std::string(65, 'x').c_str()) == ED_ERROR_ARGUMENT);
  REQUIRE(!ed_buffer(monitor, std::size_t{1} << 30));

  struct {  // As a later release's header would have it.
    ed_state state;
    double added = 1;
  } grown;
  REQUIRE(ed_poll_sized(monitor, 30, &grown.state, sizeof grown) == ED_OK);
  REQUIRE(grown.state.size == sizeof(ed_state) && grown.added == 0);
  REQUIRE(grown.state.status == ED_STATUS_CAMERA_FAULT && grown.state.raised & ED_ALERT_SLEEP);
  REQUIRE((ed_poll)(monitor, 31, &state) == ED_OK && !state.raised);

  drive.monitor.set_driver("a");
  REQUIRE(drive.step(true) == ED_OK && drive.state.alerts == ED_ALERT_MICROSLEEP);
  drive.monitor.set_driver("b\xff\n");
  REQUIRE(drive.step(false) == ED_OK && drive.state.cleared == ED_ALERT_MICROSLEEP);
  REQUIRE(drive.state.events[drive.state.event_count - 1].kind == ED_EVENT_DRIVER_CHANGE);
  REQUIRE(!std::strcmp(drive.state.driver, "b?\?"));
  drive.monitor.reset();
  REQUIRE(drive.step(false) == ED_OK && !drive.state.driver[0] && drive.state.coverage < 0.001);

  // No child ever starts again, and that must not pass in silence.
  setenv("EDGEDROWSY_PYTHON", "/nowhere", 1);
  REQUIRE(!ed_open(nullptr, text, sizeof text) && std::strstr(text, "cannot start /nowhere"));
  kill(children().back(), SIGKILL);
  REQUIRE(drive.monitor.poll(3).alerts == 0 &&
          drive.monitor.poll(20).raised == ED_ALERT_UNAVAILABLE);
}

// It names its child, and then waits to be killed.
void lingers() {
  Drive drive;
  drive.play(0.2, false);
  std::printf("%d\n", children().back());
  std::fflush(stdout);
  pause();
}

}  // namespace

int main(int count, char** words) {
  REQUIRE(std::fread(pictures, sizeof pictures, 1, stdin) == 1);
  const std::string scene = words[1];
  const std::size_t open_files = entries("/proc/self/fd").size();
  sigset_t mask;
  if (scene == "kills") kills(count > 2 ? std::atoi(words[2]) : 4);
  if (scene == "threads") threads();
  if (scene == "calls") calls();
  if (scene == "careless") signal(SIGCHLD, SIG_IGN), calls();
  if (scene == "lingers") lingers();
  REQUIRE(children().empty() && entries("/proc/self/fd").size() == open_files);
  REQUIRE(!sigprocmask(SIG_SETMASK, nullptr, &mask) && !sigismember(&mask, SIGPIPE));
  REQUIRE(signal(SIGPIPE, SIG_DFL) == SIG_DFL && signal(SIGINT, SIG_DFL) == SIG_DFL);
}
