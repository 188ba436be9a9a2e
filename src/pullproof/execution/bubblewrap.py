"""The sandbox on Linux. The program sees an empty file system, and only what is mounted in it."""

import ctypes
import os
import shlex
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pullproof.execution.sandbox import Access, Mount, Overlay, Sandbox, Unavailable

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/sys"),
    *("/nix/store", "/gnu/store", "/snap", "/run/current-system", "/var/cache/fontconfig"),
)
# Root could read these. Containers keep their application in the last.
_HIDDEN_FOLDERS = ("/etc/ssh", "/etc/ssl/private", "/etc/docker", "/etc/kubernetes", "/usr/src")
_HIDDEN_FILES = ("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/environment")
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_UBUNTU_SETTING = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_PROBE_SECONDS = 20

_LANDLOCK_CREATE_RULESET, _LANDLOCK_RESTRICT_SELF = 444, 446
_SCOPE_ABSTRACT_UNIX_SOCKET = 1
_PR_SET_NO_NEW_PRIVS = 38

# Bubblewrap mounts overlays itself from version 0.11. An older one can run `mount` for us.
Overlays = Literal["native", "mount", None]


class Bubblewrap(Sandbox):
    name = "bubblewrap"

    def __init__(self, program: str, overlays: Overlays) -> None:
        self._program, self._overlays = program, overlays
        self.has_overlays = overlays is not None
        self._libc = ctypes.CDLL(None)

    def wrap(self, words: Sequence[str], folder: Path, access: Access, home: Path) -> list[str]:
        command = [self._program, *_ISOLATION, *_system(), "--dir", str(home)]
        if access.network:
            command.append("--share-net")
        # A mount hides whatever was mounted below it before, so outer folders come first.
        for mount in sorted(access.mounts, key=lambda mount: len(mount.target.parts)):
            command += self._options_for(mount)
        command += ["--uid", str(os.getuid()), "--gid", str(os.getgid())]
        command += ["--chdir", str(folder), "--", *words]
        overlays = [mount for mount in access.mounts if isinstance(mount, Overlay)]
        if overlays and self._overlays == "mount":
            return self._after_mounting(overlays, command)
        return command

    def protecting(self, words: Sequence[str], folders: Sequence[Path]) -> list[str]:
        # With its own processes only, it finds no way round through another's /proc/PID/root.
        apart = ("--unshare-user", "--unshare-pid", "--cap-drop", "ALL")
        command = [self._program, *apart, "--dev-bind", "/", "/", "--proc", "/proc"]
        for folder in folders:
            command += ["--ro-bind", str(folder), str(folder)]
        return [*command, "--", *words]

    def _options_for(self, mount: Mount | Overlay) -> list[str]:
        target = str(mount.target)
        if isinstance(mount, Mount):
            return ["--bind" if mount.is_writable else "--ro-bind", str(mount.source), target]
        if self._overlays == "mount":
            return ["--bind", str(_merged(mount)), target]
        lower = [word for folder in mount.lower for word in ("--overlay-src", str(folder))]
        return [*lower, "--overlay", str(mount.upper), str(mount.work), target]

    def _after_mounting(self, overlays: Sequence[Overlay], command: Sequence[str]) -> list[str]:
        """Mounts the overlays in a namespace of their own, and runs `command` in that."""
        steps = []
        for overlay in overlays:
            _merged(overlay).mkdir(exist_ok=True)
            lower = ":".join(map(_escaped, reversed(overlay.lower)))
            upper = f"upperdir={_escaped(overlay.upper)},workdir={_escaped(overlay.work)}"
            options = f"userxattr,lowerdir={lower},{upper}"
            mount = ["mount", "-n", "-t", "overlay", "-o", options, "none", str(_merged(overlay))]
            steps.append(f"PATH=/usr/bin:/bin {shlex.join(mount)}")
        script = " && ".join([*steps, 'exec "$@"'])
        as_root = ("--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL")
        outer = [self._program, *as_root, "--die-with-parent", "--dev-bind", "/", "/"]
        return [*outer, "--", "/bin/sh", "-c", script, "sh", *command]

    def group_of(self, process: int) -> int:
        """Bubblewrap starts the program in a new session, whose leader is a descendant."""
        current = process
        try:
            while os.getpgid(current) == process:
                children = Path(f"/proc/{current}/task/{current}/children").read_text().split()
                current = int(children[0])
        except (OSError, IndexError):
            return process
        return current

    def restrict_child(self) -> None:
        """Abstract sockets, such as a desktop's, come with the network and not with a mount.

        Landlock shuts them out from Linux 6.12. An older kernel refuses the first call.
        """
        attributes = struct.pack("QQQ", 0, 0, _SCOPE_ABSTRACT_UNIX_SOCKET)
        size = ctypes.c_size_t(len(attributes))
        ruleset = self._libc.syscall(_LANDLOCK_CREATE_RULESET, attributes, size, 0)
        if ruleset >= 0 and not os.stat(self._program).st_mode & 0o4000:  # set-uid needs its rights
            self._libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            self._libc.syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0)


def _system() -> Iterator[str]:
    yield from ("--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--dir", "/var/tmp")
    for path in _SYSTEM:
        if os.path.islink(path) and os.path.dirname(path) == "/":
            yield from ("--symlink", os.readlink(path), path)
        elif os.path.exists(path):
            yield from ("--ro-bind", path, path)
    resolver = os.path.realpath("/etc/resolv.conf")
    if not resolver.startswith("/etc/"):
        yield from ("--ro-bind-try", resolver, resolver)
    for path in filter(os.path.isdir, _HIDDEN_FOLDERS):
        yield from ("--tmpfs", path)
    for path in filter(os.path.isfile, _HIDDEN_FILES):
        yield from ("--ro-bind", os.devnull, path)


def _merged(overlay: Overlay) -> Path:
    return overlay.work.with_name(f"{overlay.work.name}.merged")


def _escaped(path: Path) -> str:
    return str(path).replace("\\", "\\\\").replace(",", "\\,").replace(":", "\\:")


def probe(program: str) -> Bubblewrap | Unavailable:
    """The best that `program` can do here. Containers and some distributions forbid parts of it."""
    kinds: tuple[Overlays, ...] = ("native", "mount", None)
    for overlays in kinds:
        sandbox = Bubblewrap(program, overlays)
        complaint = _try(sandbox)
        if complaint is None:
            return sandbox
    remedy = "allow user namespaces"
    if _UBUNTU_SETTING.exists():
        remedy = "run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
    return Unavailable(f"bubblewrap does not work here ({complaint})", remedy)


def _try(sandbox: Bubblewrap) -> str | None:
    """Runs `true` in the sandbox, and gives its complaint if that fails."""
    with tempfile.TemporaryDirectory(prefix="pullproof-") as scratch:
        lower, upper, work = (Path(scratch, name) for name in ("lower", "upper", "work"))
        for folder in (lower, upper, work):
            folder.mkdir()
        mounts = (Overlay((lower,), upper, work, lower),) if sandbox.has_overlays else ()
        command = sandbox.wrap(["/bin/sh", "-c", ":"], Path("/"), Access(mounts=mounts), upper)
        try:
            done = subprocess.run(command, env={}, capture_output=True, timeout=_PROBE_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            return type(error).__name__
    if done.returncode == 0:
        return None
    return done.stderr.decode(errors="replace").strip().partition("\n")[0] or "it says nothing"
