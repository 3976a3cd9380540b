"""The C library: its headers and build files, and what its child process needs."""
