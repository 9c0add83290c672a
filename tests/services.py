"""Real servers for tests and benchmarks, each in a temporary folder and on a loopback port.

    with Postgres(password="secret", tls=True) as server, DelayProxy(server.port, 5) as proxy:
        run(server.url)
        run(server.url_at(proxy.port))
        server.kill()
        server.start()

A server that is not installed is a skip, or a failure if CI=true. A guard process removes the
server and its folder when this process ends, however it ends.
"""
import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

from needs import report_missing

HOST = "127.0.0.1"
START_SECONDS = 60


def find_program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), *os.get_exec_path()]))
    return found or report_missing(name)


def process_status(pid):
    """Returns the state letter and the parent. A process that is gone counts as a zombie."""
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return "Z", 0
    return state, int(parent)


def wait_until_stopped(pid):
    """SIGSTOP is asynchronous: each thread runs on until it is next scheduled."""
    with contextlib.suppress(OSError):
        while any(process_status(thread)[0] not in "TZ"
                  for thread in os.listdir(f"/proc/{pid}/task")):
            time.sleep(0.002)


def signal_family(pid, number):
    """PostgreSQL's children leave the process group, so they are found by their parent."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP)
    wait_until_stopped(pid)
    family = [int(name) for name in os.listdir("/proc")
              if name.isdigit() and process_status(name)[1] == pid] + [pid]
    for member in family:
        with contextlib.suppress(ProcessLookupError):
            os.kill(member, number)
    return family


def kill_family(pid):
    for member in signal_family(pid, signal.SIGKILL):
        while process_status(member)[0] != "Z":
            time.sleep(0.002)


def guard(folder):
    """Reads the server's process id, or 0, whenever that changes. Cleans up at the end of input."""
    if os.fork():
        return  # Out of reach of whoever kills the test's tree of processes.
    pid = int(["0", *sys.stdin][-1])
    if pid:
        kill_family(pid)
    with contextlib.suppress(OSError, IndexError):
        segment = (folder / "data/postmaster.pid").read_text().splitlines()[6].split()[1]
        subprocess.run(["ipcrm", "-m", segment], stderr=subprocess.DEVNULL)
    shutil.rmtree(folder, ignore_errors=True)


class Service:
    """Started on construction. Use it in a `with`, or call close().

    port, url     where it listens; the port stays the same across restarts
    socket_path   its Unix socket
    ca_file       with tls=True, the certificate to trust; it names localhost and 127.0.0.1
    settings      are added to the server's command line
    """

    def __init__(self, password=None, tls=False, settings=()):
        self.password, self.tls, self.settings = password, tls, list(settings)
        self.find_programs()
        self.process = None
        self.folder = Path(tempfile.mkdtemp(prefix="coax-service-"))
        self.guard = subprocess.Popen([sys.executable, "-SB", __file__, self.folder], bufsize=0,
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      start_new_session=True)
        # Bound but not listening, it keeps the port from others while the server is down.
        self.reservation = socket.socket()
        self.reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reservation.bind((HOST, 0))
        self.port = self.reservation.getsockname()[1]
        self.socket_path = self.folder / "socket"
        self.ca_file, self.key_file = self.folder / "server.crt", self.folder / "server.key"
        self.as_owner = {"cwd": self.folder}
        try:
            self.hand_folder_over()
            if tls:
                self.make_certificate()
            self.initialise()
            self.start()
        except BaseException:
            self.close()
            raise

    def hand_folder_over(self):
        """Databases refuse to run as root."""
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.as_owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def run(self, *command, stdin=""):
        done = subprocess.run(command, input=stdin, text=True, capture_output=True, **self.as_owner)
        if done.returncode:
            raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def make_certificate(self):
        self.run(find_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                 "ec_paramgen_curve:P-256", "-nodes", "-days", "2", "-subj", "/CN=localhost",
                 "-addext", f"subjectAltName=DNS:localhost,IP:{HOST}",
                 "-keyout", self.key_file, "-out", self.ca_file)

    def initialise(self):
        pass

    @property
    def url(self):
        return self.url_at(self.port)

    def credentials(self, user):
        return user + (f":{quote(self.password, safe='')}" if self.password else "")

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def start(self):
        """Returns once the server takes connections. After kill(), its files are still there."""
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [*self.command(), *self.settings], stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                start_new_session=True, **self.as_owner)
        self.guard.stdin.write(b"%d\n" % self.process.pid)
        deadline = time.monotonic() + START_SECONDS
        while self.ready_text not in self.log():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the server did not start:\n{self.log()}")
            time.sleep(0.01)

    def kill(self):
        """kill -9, of all the server's processes."""
        if self.process and self.process.poll() is None:
            kill_family(self.process.pid)
            self.process.wait()
        self.guard.stdin.write(b"0\n")

    def restart(self):
        self.kill()
        self.start()

    def freeze(self):
        """The server keeps its connections and answers nothing, until thaw()."""
        for member in signal_family(self.process.pid, signal.SIGSTOP):
            wait_until_stopped(member)

    def thaw(self):
        signal_family(self.process.pid, signal.SIGCONT)

    def close(self):
        self.kill()
        self.reservation.close()
        self.guard.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Redis(Service):
    """Saves nothing. With tls=True, the port takes only TLS."""
    ready_text = "eady to accept connections"

    def find_programs(self):
        self.server = find_program("redis-server")

    def command(self):
        ports = ["--port", str(self.port)]
        if self.tls:
            ports = ["--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no",
                     "--tls-cert-file", self.ca_file, "--tls-key-file", self.key_file]
        return [self.server, "--bind", HOST, *ports, "--unixsocket", self.socket_path, "--save", "",
                "--requirepass", self.password or ""]

    def url_at(self, port):
        credentials = self.credentials("") + "@" if self.password else ""
        return f"{'rediss' if self.tls else 'redis'}://{credentials}{HOST}:{port}"


class Postgres(Service):
    """The superuser is coax and the database postgres. With tls=True, TLS is offered."""
    ready_text = "ready to accept connections"

    def find_programs(self):
        versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = Path(find_program("initdb", *versions)).resolve().parent

    def initialise(self):
        self.socket_path = self.folder / f".s.PGSQL.{self.port}"
        login = ["--auth=trust"]
        if self.password:
            (self.folder / "password").write_text(self.password)
            login = ["--auth=scram-sha-256", "--pwfile=password"]
        self.run(self.programs / "initdb", "--pgdata=data", "--username=coax", "--no-sync",
                 "--encoding=UTF8", "--locale=C", "--wal-segsize=1", *login)

    def command(self):
        tls = ["--ssl=on", f"--ssl_cert_file={self.ca_file}", f"--ssl_key_file={self.key_file}"]
        return [self.programs / "postgres", "-D", "data", "-h", HOST, "-p", str(self.port),
                "-k", self.folder, "--fsync=off", "--dynamic_shared_memory_type=mmap",
                *(tls if self.tls else [])]

    def url_at(self, port):
        return f"postgres://{self.credentials('coax')}@{HOST}:{port}/postgres"


class MariaDB(Service):
    """The superuser is coax and the database coax. With tls=True, TLS is offered."""
    ready_text = "ready for connections"

    def find_programs(self):
        self.server = find_program("mariadbd", "/usr/sbin")
        self.installer = find_program("mariadb-install-db")

    def storage(self):
        return ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}",
                "--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M",
                "--innodb-flush-method=nosync", "--innodb-use-native-aio=0", "--debug-no-sync",
                "--character-set-server=utf8mb4", "--skip-name-resolve"]

    def initialise(self):
        self.run(self.installer, *self.storage(), "--skip-test-db")
        password = (self.password or "").replace("\\", "\\\\").replace("'", "''")
        self.run(self.server, *self.storage(), "--bootstrap", stdin=f"""
            FLUSH PRIVILEGES;
            CREATE DATABASE coax;
            CREATE USER coax@'%' IDENTIFIED BY '{password}';
            GRANT ALL ON *.* TO coax@'%' WITH GRANT OPTION;
            """.strip() + "\n")

    def command(self):
        tls = [f"--ssl-cert={self.ca_file}", f"--ssl-key={self.key_file}"]
        return [self.server, *self.storage(), f"--bind-address={HOST}", f"--port={self.port}",
                f"--socket={self.socket_path}", *(tls if self.tls else [])]

    def url_at(self, port):
        return f"mysql://{self.credentials('coax')}@{HOST}:{port}/coax"


class DelayProxy:
    """Listens on `port`, and adds `milliseconds` to each round trip to the target's."""

    def __init__(self, target_port, milliseconds, build=None):
        program = Path(build or os.environ["COAX_BUILD"]) / "bench/delay-proxy"
        self.process = subprocess.Popen([program, f"{HOST}:{target_port}", str(milliseconds)],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.port = int(self.process.stdout.readline())

    def close(self):
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


if __name__ == "__main__":
    guard(Path(sys.argv[1]))
