"""The sandbox on macOS: a profile for `sandbox-exec`, which filters paths and mounts nothing."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

from pullproof.execution.sandbox import Access, Mount, Sandbox, Unavailable

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/System", "/Library/Apple", "/Library/Developer", "/Library/Java"),
    *("/Library/Frameworks", "/Library/Preferences", "/Applications/Xcode.app", "/nix/store"),
    *("/private/etc", "/private/var/db", "/private/var/select", "/dev"),
)
_ALWAYS = """\
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow file-read-metadata)
(allow file-read* (literal "/"))
(allow file-write* file-ioctl (literal "/dev/null") (regex #"^/dev/(fd/|ttys|ptmx)"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
"""
_NETWORK = """\
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"""


class Seatbelt(Sandbox):
    name = "sandbox-exec"

    def __init__(self, program: str) -> None:
        self._program = program

    def wrap(self, words: Sequence[str], folder: Path, access: Access, home: Path) -> list[str]:
        return [self._program, "-p", profile(access), *words]

    def protecting(self, words: Sequence[str], folders: Sequence[Path]) -> list[str]:
        denied = "".join(f"(deny file-write* {_subpath(folder.resolve())})" for folder in folders)
        return [self._program, "-p", f"(version 1)(allow default){denied}", *words]


def profile(access: Access) -> str:
    rules = [f"(allow file-read* {_subpath(Path(path))})" for path in _SYSTEM]
    for mount in access.mounts:
        assert isinstance(mount, Mount)
        where = _subpath(mount.source.resolve())
        rules.append(f"(allow file-read* {where})")
        if mount.is_writable:  # the last two are for Unix sockets of the program's own
            rules.append(f"(allow file-write* network-bind network-outbound {where})")
    return _ALWAYS + (_NETWORK if access.network else "") + "\n".join(rules)


def _subpath(path: Path) -> str:
    return f"(subpath {json.dumps(str(path), ensure_ascii=False)})"


def probe(program: str) -> Seatbelt | Unavailable:
    sandbox = Seatbelt(program)
    command = sandbox.wrap(["/usr/bin/true"], Path("/"), Access(), Path("/"))
    if subprocess.run(command, cwd="/", env={}, capture_output=True).returncode:
        return Unavailable("sandbox-exec does not work here", "run outside any other sandbox")
    return sandbox
