"""A script that gives up its rights for good, and then runs some code.

    python restrict.py RULESET FILTER CODE [ARGUMENTS]

RULESET is a descriptor from landlock.py, or -1, and FILTER is seccomp.py's program in hexadecimal.
It imports nothing of ndkit's, since a thread that a library had started would keep its rights.
"""

import ctypes
import os
import struct
import sys
from contextlib import suppress

ADD_RULE, RESTRICT_SELF, READ_FILE = 445, 446, 4  # Landlock's system calls, and one of its rights
SET_SECCOMP, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS = 22, 36, 38  # from linux/prctl.h


def restrict(ruleset: int, program: bytes) -> None:
    libc = ctypes.CDLL(None, use_errno=True)

    def call(name: str, *arguments: int | bytes) -> None:
        words = [ctypes.c_long(one) if isinstance(one, int) else one for one in arguments]
        if getattr(libc, name)(*words):
            raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")

    call("prctl", SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("prctl", SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so an orphan's memory is still counted
    call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))  # root keeps no privilege
    if ruleset >= 0:
        # Libraries read these. They stay open, as a rule on /proc lasts only while its file does.
        for name in ("maps", "status", "stat", "statm", "auxv", "cgroup"):
            with suppress(FileNotFoundError):
                rule = struct.pack("=Qi", READ_FILE, os.open(f"/proc/self/{name}", os.O_PATH))
                call("syscall", ADD_RULE, ruleset, 1, rule, 0)
        call("syscall", RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
    steps = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(steps))
    call("prctl", SET_SECCOMP, 2, header, 0, 0)


if __name__ == "__main__":
    restrict(int(sys.argv.pop(1)), bytes.fromhex(sys.argv.pop(1)))
    exec(sys.argv.pop(1), {})
