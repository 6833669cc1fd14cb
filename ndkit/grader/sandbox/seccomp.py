"""A filter on a worker's system calls, for all that rules about opening files leave open: sockets,
a file's mode and times, and other processes. Calls that need a privilege fail without its help.

The filter is a classic BPF program, as linux/seccomp.h and linux/filter.h describe.
"""

import errno
import functools
import os
import platform
import struct
import sys

# Each processor's AUDIT_ARCH, and its column in the tables of calls' numbers.
MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
NEWER = 424  # From here on, calls are said not to exist, and libraries use older ones.


def _table(text: str) -> dict[str, list[str]]:
    return {name: numbers for name, *numbers in map(str.split, text.split(","))}


REFUSED = _table("""
    socket 41 198, connect 42 203, bind 49 200, truncate 76 45, inotify_add_watch 254 27,
    fanotify_init 300 262, ptrace 101 117, process_vm_readv 310 270, process_vm_writev 311 271,
    setpriority 141 140, ioprio_set 251 30, migrate_pages 256 238, move_pages 279 239,
    shmget 29 194, shmat 30 196, shmctl 31 195, semget 64 190, semop 65 193, semctl 66 191,
    semtimedop 220 192, msgget 68 186, msgsnd 69 189, msgrcv 70 188, msgctl 71 187,
    mq_open 240 180, mq_unlink 241 181, add_key 248 217, request_key 249 218, keyctl 250 219,
    unshare 272 97, setns 308 268, bpf 321 280, perf_event_open 298 241, userfaultfd 323 282,
    syslog 103 116""")
# These do nothing, and say that they worked, so that shutil.copy and unzip still do. With no new
# session or group, all that a worker starts is ended with it.
IGNORED = _table("""
    chmod 90 -, fchmod 91 52, fchmodat 268 53, chown 92 -, fchown 93 55, lchown 94 -,
    fchownat 260 54, utime 132 -, utimes 235 -, futimesat 261 -, utimensat 280 88, setxattr 188 5,
    lsetxattr 189 6, fsetxattr 190 7, removexattr 197 14, lremovexattr 198 15, fremovexattr 199 16,
    setsid 112 157, setpgid 109 154""")
# The first argument is a process, and must be 0, which is the caller or its own group.
OWN = _table("""
    prlimit64 302 261, sched_setaffinity 203 122, sched_setparam 142 118,
    sched_setscheduler 144 119, sched_setattr 314 274""")
SIGNALS = _table("""
    kill 62 129, tkill 200 130, tgkill 234 131, rt_sigqueueinfo 129 138,
    rt_tgsigqueueinfo 297 240""")
INSPECTED = _table(
    "open 2 -, openat 257 56, ioctl 16 29, fcntl 72 25, socketpair 53 199, clone 56 220"
)

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_REFUSE = _FAIL | errno.EPERM
_TRUNCATING, _NEW_USERS = 0o1000, 0x10000000  # O_TRUNC and CLONE_NEWUSER
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX and FIOCLEX. Others can change a file's flags.
_HARMLESS_IOCTLS = [0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451]
_SET_OWNER = [8, 15]  # F_SETOWN and F_SETOWN_EX, which would have the kernel send a signal

Step = tuple[int, int, int, int]  # operation, steps to skip if true and if false, and operand


def absence() -> str:
    if sys.platform != "linux":
        return "it runs only on Linux"
    if platform.machine() not in MACHINES or sys.maxsize < 2**32:
        return f"ndkit can use it only with a 64-bit Python on {' or '.join(MACHINES)}"
    return ""


def _returns(action: int) -> list[Step]:
    return [(_RETURN, 0, 0, action)]


def _when(value: int, steps: list[Step]) -> list[Step]:
    return [(_IF_EQUAL, 0, len(steps), value), *steps]


def _by_argument(
    position: int, values: list[int], then: int, otherwise: int, mask: int = 2**32 - 1
) -> list[Step]:
    tests = [step for value in values for step in _when(value, _returns(then))]
    return [(_LOAD, 0, 0, 16 + 8 * position), (_AND, 0, 0, mask), *tests, *_returns(otherwise)]


def _opening(position: int) -> list[Step]:
    """Landlock checks no file that is opened neither to read nor to write (mode 3). Before its
    third version, it also lets one that is opened to read be emptied."""
    flags = [os.O_RDONLY | _TRUNCATING, 3, 3 | _TRUNCATING]
    return _by_argument(position, flags, _REFUSE, _ALLOW, mask=3 | _TRUNCATING)


@functools.cache
def program(machine: str, are_signals_confined: bool) -> bytes:
    own = OWN if are_signals_confined else OWN | SIGNALS
    rules = {
        **dict.fromkeys(REFUSED, _returns(_REFUSE)),
        **dict.fromkeys(IGNORED, _returns(_FAIL | 0)),
        **dict.fromkeys(own, _by_argument(0, [0], _ALLOW, _REFUSE)),
        "open": _opening(1),
        "openat": _opening(2),
        "ioctl": _by_argument(1, _HARMLESS_IOCTLS, _ALLOW, _FAIL | errno.ENOTTY),
        "fcntl": _by_argument(1, _SET_OWNER, _REFUSE, _ALLOW),
        # asyncio needs a pair of stream sockets. A datagram could be sent to any other socket.
        "socketpair": _by_argument(1, [1], _ALLOW, _REFUSE, mask=0xF),
        "clone": _by_argument(0, [0], _ALLOW, _REFUSE, mask=_NEW_USERS),
    }
    architecture, column = MACHINES[machine]
    numbers = REFUSED | IGNORED | OWN | SIGNALS | INSPECTED
    unknown = _returns(_FAIL | 38)  # ENOSYS
    steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), *unknown]
    steps += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, NEWER), *unknown]
    for name, rule in rules.items():
        if numbers[name][column] != "-":
            steps += _when(int(numbers[name][column]), rule)
    return b"".join(struct.pack("HBBI", *step) for step in [*steps, *_returns(_ALLOW)])
