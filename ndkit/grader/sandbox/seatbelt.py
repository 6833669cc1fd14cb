"""Confinement on macOS, by sandbox-exec and a profile in Apple's Sandbox Profile Language."""

import sys
from pathlib import Path

PROGRAM = "/usr/bin/sandbox-exec"

# Of the rules for one operation, the last that matches decides. The network, other programs'
# services and all writing are among what is denied by default.
_BASE = """\
(version 1)
(deny default)
(allow process-fork process-exec file-map-executable)
(allow signal (target same-sandbox))
(deny process-info*)
(deny process-info-pidinfo)
(allow process-info* (target same-sandbox))
(allow process-info-pidinfo (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero"))
"""


def absence() -> str:
    if sys.platform != "darwin":
        return "it runs only on macOS"
    return "" if Path(PROGRAM).exists() else f"there is no {PROGRAM}"


def command(shown: dict[Path, bool], scratch: Path) -> list[str]:
    """What to put before a program. Paths go in as parameters, so none is ever read as code."""
    rules = [
        f'({"allow" if is_shown else "deny"} file-read* (subpath (param "PATH{number}")))'
        for number, is_shown in enumerate(shown.values())
    ]
    rules.append('(allow file-read* file-write* (subpath (param "SCRATCH")))')
    values = [f"PATH{number}={path}" for number, path in enumerate(shown)]
    values.append(f"SCRATCH={scratch.resolve()}")
    parameters = [word for value in values for word in ("-D", value)]
    return [PROGRAM, "-p", _BASE + "\n".join(rules), *parameters]
