# find_package(edgedrowsy CONFIG REQUIRED) gives the target edgedrowsy::edgedrowsy.
if(NOT TARGET edgedrowsy::edgedrowsy)
  get_filename_component(_edgedrowsy_sdk "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(edgedrowsy::edgedrowsy SHARED IMPORTED)
  set_target_properties(edgedrowsy::edgedrowsy PROPERTIES
    IMPORTED_LOCATION "${_edgedrowsy_sdk}/lib/libedgedrowsy.so"
    IMPORTED_SONAME libedgedrowsy.so
    INTERFACE_INCLUDE_DIRECTORIES "${_edgedrowsy_sdk}/include")
  unset(_edgedrowsy_sdk)
endif()
