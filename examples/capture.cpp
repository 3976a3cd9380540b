// A capture loop. Standard input stands for the camera, and gives bare 8-bit grey frames:
//
//   c++ capture.cpp $(edgedrowsy sdk --cflags --libs) -o capture
//   ffmpeg -i /dev/video0 -s 640x480 -f rawvideo -pix_fmt gray - | ./capture 640 480 30 [CONFIG]
#include <cstdio>
#include <cstdlib>
#include <edgedrowsy.hpp>

int main(int count, char** words) try {
  if (count < 4) throw std::invalid_argument("usage: capture WIDTH HEIGHT FPS [CONFIG]");
  const int width = std::atoi(words[1]), height = std::atoi(words[2]);
  const double fps = std::atof(words[3]);
  const std::size_t bytes = static_cast<std::size_t>(width) * height;

  edgedrowsy::Monitor monitor(count > 4 ? words[4] : nullptr);
  unsigned char* pixels = monitor.buffer(bytes);  // The monitor reads this in place.
  const ed_frame frame = {pixels, width, height, width, ED_GRAY8};

  for (long index = 0; std::fread(pixels, bytes, 1, stdin) == 1; ++index) {
    // With a real camera, pass its own timestamp, and the speed if you have it.
    const ed_state state = monitor.update(frame, index / fps);
    for (int i = 0; i < ED_MOST_ALERTS; ++i)
      if (state.raised & 1u << i)
        std::printf("%.2f %s: %s\n", state.time, ed_alert_name(1u << i), state.reasons[i].cause);
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "capture: %s\n", error.what());
  return 1;
}
