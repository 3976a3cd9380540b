// Owns an ed_monitor. edgedrowsy.h describes each call.
#pragma once

#include <cmath>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>

#include "edgedrowsy.h"

namespace edgedrowsy {

// A bad argument throws std::invalid_argument. A restart does not throw: the state says
// ED_STATUS_CAMERA_FAULT, and error() says why.
class Monitor {
 public:
  explicit Monitor(const char* config_path = nullptr) {
    char problem[1024];
    handle_.reset(ed_open(config_path, problem, sizeof problem));
    if (!handle_) throw std::runtime_error(problem);
  }

  ed_state update(const ed_frame& frame, double time_s, double speed_kmh = NAN) {
    ed_state state;
    check(ed_update(get(), &frame, time_s, speed_kmh, &state));
    return state;
  }

  ed_state poll(double time_s) {
    ed_state state;
    check(ed_poll(get(), time_s, &state));
    return state;
  }

  unsigned char* buffer(std::size_t bytes) {
    if (void* memory = ed_buffer(get(), bytes)) return static_cast<unsigned char*>(memory);
    throw std::bad_alloc();
  }

  void set_driver(const char* id) { check(ed_set_driver(get(), id)); }
  void set_deadline(double seconds) { check(ed_set_deadline(get(), seconds)); }
  void reset() { check(ed_reset(get())); }

  std::string error() const {
    char text[1024];
    return ed_error(get(), text, sizeof text);
  }

  ed_monitor* get() const { return handle_.get(); }

 private:
  struct Close {
    void operator()(ed_monitor* monitor) const { ed_close(monitor); }
  };

  void check(int status) const {
    if (status == ED_ERROR_ARGUMENT) throw std::invalid_argument(error());
  }

  std::unique_ptr<ed_monitor, Close> handle_;
};

}  // namespace edgedrowsy
