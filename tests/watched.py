"""Runs a program under strace, which also sees what native libraries do with sockets."""

import os
import re
import subprocess
import sys

from needs import program

_ADDRESS = re.compile(r"\b(?:connect|bind|sendto|sendmsg|sendmmsg)\(.*?\{(sa_family=[^}]*)\}")
_LOOK_UP = re.compile(r"htons\(53\)|nscd|resolve")
_LOCAL = re.compile(r'"127\.0\.0\.1"|"::1"|AF_UNIX|AF_NETLINK')


def addresses(folder, *arguments, **variables):
    """Every socket address that Python, given these arguments, or any child of it, used."""
    inherited = {k: v for k, v in os.environ.items() if not k.endswith("_DISABLE_TELEMETRY")}
    log, calls = folder / "calls.log", "trace=connect,bind,sendto,sendmsg,sendmmsg"
    strace = program("strace"), "-f", "--seccomp-bpf", "-qq", "-o", log, "-e", calls
    subprocess.run([*strace, sys.executable, *arguments], env=inherited | variables, check=True)
    return _ADDRESS.findall(log.read_text())


def outside(used):
    """The look-ups, and the addresses beyond this machine."""
    return [address for address in used if _LOOK_UP.search(address) or not _LOCAL.search(address)]
