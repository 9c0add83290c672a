"""A Wine of the tests' own, with no display."""
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

# Debian's places. Its `wine` script would ask for the 32-bit package at every start.
WINE = os.environ.get("WINE", "/usr/lib/wine/wine64")
SERVER = os.environ.get("WINESERVER", "/usr/lib/wine/wineserver64")

# Mono and Gecko would be downloaded, and the menu builder writes in the home folder.
DISABLED = "mscoree,mshtml,winemenubuilder.exe,winebus.sys,wineusb.sys=d"


@contextmanager
def running(prefix: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """Sets the environment for the prefix, and yields the process that is preparing it."""
    for name in "DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS":
        os.environ.pop(name, None)
    os.environ.update(WINEPREFIX=str(prefix), WINEDEBUG="-all", WINEDLLOVERRIDES=DISABLED)
    prefix.mkdir(parents=True, exist_ok=True)
    # It stays between programs, and leaves by itself should this script be killed.
    subprocess.run([SERVER, "-p60"], check=True)
    try:
        # Wine's services inherit these files, and must not hold a pipe of ours open.
        with open(prefix.with_suffix(".log"), "w") as log:
            yield subprocess.Popen([WINE, "cmd", "/c", "exit"], stdin=subprocess.DEVNULL,
                                   stdout=log, stderr=log)
    finally:
        subprocess.run([SERVER, "--kill"])
        subprocess.run([SERVER, "--wait"])
