"""The server's settings: those that are fixed, and defaults that ALTER SYSTEM may change."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from reticent.db.private.account import Account
from reticent.db.private.address import PORT
from reticent.db.private.layout import Layout

_DEFAULTS_FILE = "reticent.conf"
_MB = 1024 * 1024
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def arguments(layout: Layout) -> list[str]:
    """Return the settings that privacy and durability rest on. No file overrides a command line."""
    fixed = {
        "listen_addresses": "",
        "port": PORT,
        # Relative to the data, so the home's path may be long, or closed to the server.
        "unix_socket_directories": f"../{layout.sockets.name}",
        "unix_socket_permissions": "0700",
        "fsync": "on",
        # This level leaves out errors and warnings, whose first line may quote a value.
        "log_min_messages": "log",
        "log_error_verbosity": "terse",
        "log_min_error_statement": "panic",
        "log_statement": "none",
        "log_min_duration_statement": -1,
        "log_min_duration_sample": -1,
        "log_transaction_sample_rate": 0,
        "log_parameter_max_length": 0,
        "log_parameter_max_length_on_error": 0,
    }
    return [f"--{name}={value}" for name, value in fixed.items()]


def include_defaults(data: Path) -> None:
    with (data / "postgresql.conf").open("a") as file:
        file.write(f"\ninclude_if_exists = '{_DEFAULTS_FILE}'\n")
        file.flush()
        os.fsync(file.fileno())


def write_defaults(layout: Layout, account: Account) -> None:
    """Size the server for the machine that it is starting on."""
    memory = _memory() // _MB
    defaults = {
        "shared_buffers": f"{min(memory // 4, 2048)}MB",
        "effective_cache_size": f"{memory // 2}MB",
        # For the indexes that a restore builds.
        "maintenance_work_mem": f"{min(memory // 8, 2048)}MB",
        "autovacuum_work_mem": f"{min(memory // 32, 256)}MB",
        "work_mem": "16MB",
        "max_wal_size": "2GB",
        "random_page_cost": "1.1",
        # Compiling takes longer than the queries do.
        "jit": "off",
        "dynamic_shared_memory_type": "posix" if _shared_memory_is_dependable(account) else "mmap",
        "timezone": "UTC",
        "log_timezone": "UTC",
        "log_checkpoints": "off",
    }
    path = layout.data / _DEFAULTS_FILE
    # Made anew, so that root never writes through a link in a folder that is not its own.
    path.unlink(missing_ok=True)
    with path.open("x") as file:
        file.write("# Written at each start. Use ALTER SYSTEM to change a value.\n")
        file.writelines(f"{name} = '{value}'\n" for name, value in defaults.items())
        if account.stands_in_for_root:
            os.fchown(file.fileno(), account.uid, account.gid)


def _memory() -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            memory = min(memory, int(Path(limit).read_text()))
    return memory


def _shared_memory_is_dependable(account: Account) -> bool:
    # systemd empties a user's share of /dev/shm at logout, under a running server.
    if Path("/run/systemd/system").exists() and not account.stands_in_for_root:
        return False
    # A container gets 64 MB, too little for parallel work.
    return not Path("/dev/shm").exists() or shutil.disk_usage("/dev/shm").total > 2048 * _MB
