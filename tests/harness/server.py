"""One server process, with what a test does to it."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import redis

from harness.programs import PICKET, SANITIZER_REPORT
from harness.resp import Connection, ReplyError
from harness.waiting import PATIENCE_S, wait_until


class Server:
    """`command`, `host` and `password` may be changed between a stop and a start."""

    def __init__(self, command, port, directory, password=None, user=None, tls=None):
        self.command = command
        self.port = port
        self.known_port = port  # where other servers reach it
        self.host = "127.0.0.1"
        self.directory = directory
        self.password = password
        self.user = user
        self.tls = tls  # the Identity that its clients have, if `port` takes TLS
        self.process = None  # None once the test has seen it end
        self.paused = False
        self._log_path = directory.with_suffix(".log")
        self._log_path.touch()
        self._clients = ExitStack()
        directory.mkdir()

    def __repr__(self):
        return self.directory.name

    @property
    def address(self):
        return f"{self.host}:{self.port}"

    @property
    def login(self):
        """The arguments with which a Connection gets there and logs in."""
        tls = self.tls and self.tls.context
        return {"host": self.host, "user": self.user, "password": self.password, "tls": tls}

    @property
    def client_options(self):
        """The same for redis-py."""
        tls = self.tls.client_options if self.tls else {}
        return {"username": self.user, "password": self.password, **tls}

    def tool(self, subcommand, *words):
        """The command line of `picket`, with what it needs to log in here."""
        command = [PICKET.tool, subcommand, *(self.tls.tool_flags if self.tls else [])]
        if self.user:
            command = ["env", f"PICKET_PASSWORD={self.password}", *command, "--user", self.user]
        return [*command, *words]

    @property
    def up(self):
        return self.process is not None and self.process.poll() is None and not self.paused

    def start(self, wait=True):
        """Starts the process, and waits until it has loaded its data and answers."""
        assert self.process is None, f"{self} is running"
        with self._log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [str(word) for word in self.command],
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        if wait:
            self.wait_ready()
        return self

    def wait_ready(self):
        def answers():
            assert self.process.poll() is None, f"{self} exited at its start:\n{self.log()}"
            login = self.login if self.user else {**self.login, "password": None}
            with Connection(self.port, **login) as connection:
                return not connection.raw("PING").startswith(b"-LOADING")

        wait_until(answers, f"{self} to answer")

    def wait_exit(self):
        """Waits for the process to end by itself, and returns its exit status."""
        status = self.process.wait(PATIENCE_S)
        self.process = None
        self.paused = False
        return status

    def stop(self):
        """SIGTERM, which must end in exit status 0."""
        self.resume()  # first: a SIGCONT during the leak check at exit makes that hang
        self.process.terminate()
        try:
            status = self.wait_exit()
        except subprocess.TimeoutExpired:
            self.kill()
            status = "nothing: it hung"
        assert status == 0, f"{self} should exit with 0 on SIGTERM, but gave {status}"

    def kill(self):
        assert self.process.poll() is None, f"{self} had exited with {self.process.returncode}"
        self.process.kill()
        self.wait_exit()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        self.paused = True

    def resume(self):
        self.process.send_signal(signal.SIGCONT)
        self.paused = False

    def restart(self):
        """Starts again, after a clean stop if it is running."""
        if self.process:
            self.stop()
        self.start()

    def wipe(self):
        """Loses the disk of a server that is not running."""
        assert self.process is None, f"{self} is running"
        shutil.rmtree(self.directory)
        self.directory.mkdir()

    def log(self):
        """All that it has printed, over all its starts."""
        return self._log_path.read_text(errors="replace")

    def connect(self, protocol=2, **options):
        options = {**self.login, **options}
        return self._clients.enter_context(Connection(self.port, protocol, **options))

    def client(self, **options):
        """A redis-py client."""
        options = {**self.client_options, "socket_timeout": PATIENCE_S, **options}
        return self._clients.enter_context(redis.Redis(self.host, self.port, **options))

    def close_clients(self):
        self._clients.close()

    def call(self, *words):
        """One command on a connection of its own."""
        with Connection(self.port, **self.login) as connection:
            return connection.call(*words)

    def info(self, *sections):
        """INFO's fields, as strings."""
        lines = self.call("INFO", *sections).decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def status_bytes(self, name):
        """A size that the kernel keeps for the process, such as VmRSS."""
        status = Path(f"/proc/{self.process.pid}/status").read_text().split()
        return int(status[status.index(f"{name}:") + 1]) * 1024

    def role(self):
        """ROLE's first word, or None if the server does not give one."""
        try:
            return self.call("ROLE")[0].decode() if self.up else None
        except (OSError, ReplyError):
            return None

    def finish(self):
        """Stops it if need be, and checks that nothing went wrong in it."""
        try:
            if self.process:
                self.stop()
        finally:
            self.close_clients()
        assert not SANITIZER_REPORT.search(self.log()), f"{self} has a sanitizer report"


def start_together(servers):
    """Starts them all before it waits for any."""
    for server in servers:
        server.start(wait=False)
    for server in servers:
        server.wait_ready()
