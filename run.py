"""Set ndkit up in .venv, on a machine that has only Python, and then use it.

    python run.py                open the lessons
    python run.py test [...]     run the tests, with any pytest options
    python run.py lint           run ruff, mypy and import-linter
    python run.py COMMAND [...]  any ndkit command, such as present, grade or doctor

Only the first run needs the network. pip installs uv, and uv, which is quicker, installs the rest.
"""

import ast
import hashlib
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / "python")
UNFINISHED = VENV / "unfinished.txt"
UV = "uv>=0.13"
LONGEST_FOLDER = 95  # Windows allows a path 259 characters, and JupyterLab's need 164 of them

# uv does not read pip's settings. These are its own names for them.
UV_VARIABLES = {
    "index-url": ["UV_DEFAULT_INDEX"],
    "extra-index-url": ["UV_INDEX"],
    "trusted-host": ["UV_INSECURE_HOST"],
    "constraint": ["UV_CONSTRAINT"],
    "cert": ["SSL_CERT_FILE"],
    "client-cert": ["SSL_CLIENT_CERT"],
    "proxy": ["HTTPS_PROXY", "HTTP_PROXY"],
}
UV_OPTIONS = [
    "--only-binary=:all:",  # an older wheel is better than a compiler's error
    "--index-strategy=unsafe-best-match",  # as pip does: the best version in any of the indexes
    "--link-mode=copy",  # OneDrive refuses hard links
    "--system-certs",
]
# What pip or uv may print, and what that means. The first that fits is the cause.
CAUSES = {
    "No space left|not enough space|quota exceeded": "The disk is full. ndkit needs about 2 GB.",
    "ensurepip": "This Python cannot make an environment. On Debian or Ubuntu, run: "
    "sudo apt install python3-venv",
    "Permission denied|Access is denied|Read-only file|used by another process": "A file could not "
    "be written. Close any JupyterLab, and keep ndkit in a folder that is your own.",
    "CERTIFICATE_VERIFY|invalid peer certificate": "The package index's certificate is not "
    "trusted. If your network has its own, run: python -m pip config set global.cert FILE",
    r"ConnectionError|ProxyError|Timeout|timed out|Failed to (fetch|download)|\b40[13] ": "The "
    "package index did not answer, or refused. Check the network connection, and any mirror or "
    "proxy that `python -m pip config list` shows.",
    "usable wheels|no wheels|has no wheel": "A package, named above, is not built for Python "
    f"{sys.version.split()[0]} on {sysconfig.get_platform()}. Run this with a 64-bit Python 3.11 "
    "to 3.14. On Windows, take the one for x64, even on an Arm computer.",
    "No matching distribution|was not found in": "The package index lacks a package, named above. "
    "Check any mirror that `python -m pip config list` shows.",
}


def fail(said: str) -> None:
    """Stop, with the installer's own words and then what they mean."""
    causes = (cause for sign, cause in CAUSES.items() if re.search(sign, " ".join(said.split())))
    cause = next(causes, "The reason is above.")
    sys.exit(f"{said.strip()}\n\nThe install failed. {cause}\nThen run this again.".lstrip())


def ask(command: list[str], environment: dict[str, str]) -> str:
    """What a quick step prints. If it fails, so does the install."""
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True)
    if done.returncode:
        fail((done.stdout + done.stderr).decode(errors="replace"))
    return done.stdout.decode(errors="replace")


def pip_settings(listed: str) -> dict[str, str]:
    """The settings that `pip install` would use, out of what `pip config list` prints."""
    return {
        name: ast.literal_eval(value)
        for section in ("global", "install", ":env:")  # each overrules those before it
        for name, value in re.findall(rf"(?m)^{section}\.([\w-]+)=(.*\S)", listed)
    }


def as_uv(settings: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    """pip's settings as uv's options and variables. A URL may hold a password, so is no option."""
    variables = {
        variable: settings[name].strip().replace("\n", " ")
        for name in UV_VARIABLES
        for variable in UV_VARIABLES[name]
        if settings.get(name)
    }
    if links := settings.get("find-links", "").split():
        variables["UV_FIND_LINKS"] = ",".join(links)
    if seconds := settings.get("default-timeout") or settings.get("timeout"):
        variables["UV_HTTP_TIMEOUT"] = str(round(float(seconds)))
    is_offline = settings.get("no-index", "").lower() in ("1", "y", "yes", "t", "true", "on")
    return ["--no-index"] * is_offline, variables


def allows_long_paths() -> bool:
    if sys.platform == "win32":
        import ctypes

        return bool(getattr(ctypes.windll.ntdll, "RtlAreLongPathsEnabled", int)() & 0xFF)
    return True


def check_path_length() -> None:
    if len(str(ROOT)) > LONGEST_FOLDER and not allows_long_paths():
        sys.exit(
            f"This folder's path has {len(str(ROOT))} characters, and Windows has room for "
            f"{LONGEST_FOLDER}. Move the folder to a shorter path, such as C:\\ndkit."
        )


def link_by_relative_path() -> None:
    """Python 3.11 reads a .pth file in the locale's encoding, where a name like 张三 breaks."""
    for packages in ("Lib/site-packages", "lib/*/site-packages"):
        for link in VENV.glob(f"{packages}/*ndkit.pth"):
            link.write_text(os.path.relpath(ROOT, link.parent), encoding="ascii")


def prepare(environment: dict[str, str]) -> None:
    """Make .venv, with pip. One that works is kept with all that is in it, whoever made it."""

    def runs(*arguments: str) -> bool:
        return not subprocess.run([PYTHON, *arguments], capture_output=True).returncode

    # After a failed first try, this may be another Python, as the message advised.
    is_unfinished = UNFINISHED.exists() and Path(sys.prefix) != VENV
    if is_unfinished or not shutil.which("python", path=BIN) or not runs("-V"):
        ask([sys.executable, "-m", "venv", "--clear", str(VENV)], environment)
        UNFINISHED.touch()
    if not runs("-c", "import pip"):
        ask([PYTHON, "-m", "ensurepip", "--default-pip"], environment)


def install(extras: str = "") -> None:
    """Install ndkit into .venv, unless that was done since pyproject.toml last changed."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed-{extras}.txt"
    if stamp.exists() and stamp.read_text() == wanted and shutil.which("python", path=BIN):
        return
    check_path_length()
    link_by_relative_path()
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8", "PIP_QUIET": "0", "PIP_USER": "0"}
    print(f"[1/4] Preparing {VENV}", flush=True)
    prepare(environment)
    pip = [PYTHON, "-m", "pip", "--no-input"]
    ask([*pip, "install", "--only-binary=:all:", "--retries=2", UV], environment)
    options, variables = as_uv(pip_settings(ask([*pip, "config", "list"], environment)))
    environment |= variables
    uv = [str(BIN / "uv"), "pip", "install", "--python", str(VENV), *UV_OPTIONS, *options]
    packages = ["--requirements=pyproject.toml", f"--extra=lab,{extras}".rstrip(",")]

    print("[2/4] Choosing packages", flush=True)
    ask([*uv, *packages, "--dry-run"], environment)
    print("[3/4] Downloading and installing them (about 250 MB the first time)", flush=True)
    if subprocess.call([*uv, *packages, "--compile-bytecode"], cwd=ROOT, env=environment):
        fail("")
    print("[4/4] Adding ndkit", flush=True)
    try:
        ask([*uv, "--no-binary=ndkit", "--no-deps", "--editable", "."], environment)
    finally:
        link_by_relative_path()
    UNFINISHED.unlink(missing_ok=True)
    stamp.write_text(wanted)
    (VENV / "installed-.txt").write_text(wanted)  # any install includes the plain one


def test(options: list[str]) -> int:
    install("test,pretrained")
    if not (
        os.environ.get("NDKIT_CHROMIUM") or any(map(shutil.which, ("chromium", "chromium-browser")))
    ):
        # If this download fails, the browser tests skip and say why.
        subprocess.call([PYTHON, "-m", "playwright", "install", "chromium"])
    one_thread_each = {**os.environ, "OMP_NUM_THREADS": "1"}
    workers = ["--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]
    return subprocess.call(
        [PYTHON, "-m", "pytest", *workers, *options], cwd=ROOT, env=one_thread_each
    )


def lint() -> int:
    install("lint")
    checks = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])
    return max(subprocess.call([str(BIN / tool), *rest], cwd=ROOT) for tool, *rest in checks)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036  (this file is the first thing an old Python meets)
        sys.exit("ndkit needs Python 3.11 or newer, from python.org.")
    if isinstance(sys.stdout, io.TextIOWrapper):  # the folder's name may not fit a pipe's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    # macOS skips a .pth file that is hidden, and iCloud hides all that is in .venv.
    if sys.platform == "darwin":
        os.environ["PYTHONPATH"] = ":".join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT)]))
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments = ["lab", *arguments]
    if arguments[0] == "test":
        return test(arguments[1:])
    if arguments[0] == "lint":
        return lint()
    install()
    command = [PYTHON, "-m", "ndkit", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the command to handle
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Stopped. Run this again to go on.")
