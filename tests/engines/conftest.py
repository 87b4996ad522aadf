"""Real servers on loopback: PostgreSQL, MySQL, and a Spark master with two workers."""

import getpass
import importlib.util
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

LOOPBACK = "127.0.0.1"
# Queries on small tables spend their time being compiled, so the JVMs are told not to optimise.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.socket() as listener:
        listener.bind((LOOPBACK, 0))
        return listener.getsockname()[1]


def start(stack, command, log, **options):
    process = subprocess.Popen(
        command, stdout=stack.enter_context(log.open("w")), stderr=subprocess.STDOUT, **options
    )
    stack.callback(process.wait)
    stack.callback(process.terminate)
    return process


def wait_for(process, log, text, times=1):
    deadline = time.monotonic() + 120
    while log.read_text().count(text) < times:
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)


@pytest.fixture(scope="session")
def postgres():
    """The URL of an empty database, whose owner's password is s3cret#pw."""
    programs = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    if not (initdb := next(filter(None, programs), None)):
        lacking("PostgreSQL's initdb is not installed")
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        (folder / "password").write_text("s3cret#pw")
        user = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL does not run as root
            shutil.chown(folder, "nobody")
            user["user"] = "nobody"
        data, log = folder / "data", folder / "log"
        setup = ["-U", "analyst", "-A", "scram-sha-256", "--pwfile", folder / "password", "--no-sync"]
        subprocess.run(
            [initdb, "-D", data, "-E", "UTF8", "--locale=C", *setup], check=True, capture_output=True, **user
        )
        where = ["-h", LOOPBACK, "-p", str(port), "-k", "", "-F", "-c", "timezone=Europe/Berlin"]
        server = start(stack, [Path(initdb).with_name("postgres"), "-D", data, *where], log, **user)
        wait_for(server, log, "ready to accept connections")
        yield f"postgresql://analyst:s3cret#pw@{LOOPBACK}:{port}/postgres"


@pytest.fixture(scope="session")
def mysql():
    """The URL of an empty database. Debian has no MySQL, so this is skipped even in CI."""
    mysqld = shutil.which("mysqld")
    if not mysqld or b"MariaDB" in subprocess.check_output([mysqld, "--version"]):
        pytest.skip("MySQL's mysqld is not installed")
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        run = [mysqld, "--no-defaults", f"--datadir={folder / 'data'}", f"--user={getpass.getuser()}"]
        subprocess.run([*run, "--initialize-insecure"], check=True, capture_output=True)
        (folder / "setup.sql").write_text("CREATE DATABASE shop;\n")
        where = [f"--bind-address={LOOPBACK}", f"--port={port}", f"--socket={folder / 'socket'}"]
        options = ["--mysqlx=OFF", f"--init-file={folder / 'setup.sql'}"]
        wait_for(start(stack, [*run, *where, *options], folder / "log"), folder / "log", "ready for conn")
        yield f"mysql://root@{LOOPBACK}:{port}/shop"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The URL of a standalone master. This process is its driver, on a clock that is not UTC."""
    if not (package := importlib.util.find_spec("pyspark")):
        lacking("the spark extra is not installed")
    if not shutil.which("java"):
        lacking("Java is not installed")
    folder, port, home = tmp_path_factory.mktemp("spark"), free_port(), Path(package.origin).parent
    url = f"spark://{LOOPBACK}:{port}"
    options = {
        "spark.ui.enabled": "false",
        "spark.master.rest.enabled": "false",
        "spark.driver.host": LOOPBACK,
        "spark.driver.extraJavaOptions": QUICK_JVM,
        "spark.executor.extraJavaOptions": QUICK_JVM,
        "spark.executor.memory": "512m",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": "2",
        "spark.locality.wait": "0",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.warehouse.dir": folder / "warehouse",
    }
    (folder / "spark-defaults.conf").write_text(
        "".join(f"{name} {value}\n" for name, value in options.items())
    )
    with ExitStack() as stack:
        stack.callback(time.tzset)
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        environment = {
            "SPARK_HOME": home,
            "SPARK_CONF_DIR": folder,
            "SPARK_LOCAL_IP": LOOPBACK,
            "SPARK_DAEMON_JAVA_OPTS": QUICK_JVM,
            "PYSPARK_PYTHON": sys.executable,
            "TZ": "America/Los_Angeles",
        }
        for name, value in environment.items():
            patch.setenv(name, str(value))
        time.tzset()
        run, log = [home / "bin" / "spark-class"], folder / "master.log"
        where = ["--host", LOOPBACK, "--webui-port", "0"]
        master = start(
            stack, [*run, "org.apache.spark.deploy.master.Master", *where, "--port", str(port)], log
        )
        wait_for(master, log, "ALIVE")
        for name in ("one", "two"):
            size = ["--cores", "1", "--memory", "512m", "--work-dir", folder / name]
            start(
                stack,
                [*run, "org.apache.spark.deploy.worker.Worker", *where, *size, url],
                folder / f"{name}.log",
            )
        wait_for(master, log, "Registering worker", times=2)
        patch.setenv("DATA_AGENT_SPARK_URL", url)
        from data_agent.reading.engines.spark import session

        stack.callback(session().stop)
        yield url
