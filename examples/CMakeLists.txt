# cmake -S examples -B build -Dedgedrowsy_DIR="$(edgedrowsy sdk --cmake-dir)" && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(capture CXX)
find_package(edgedrowsy CONFIG REQUIRED)
add_executable(capture capture.cpp)
target_link_libraries(capture PRIVATE edgedrowsy::edgedrowsy)
