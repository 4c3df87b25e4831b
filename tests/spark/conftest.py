"""Local Spark for the tests. A JVM holds one session at a time, so `spark` and `logged_spark` take turns."""
import contextlib
import os
import sys

import pytest
from pyspark.sql import SparkSession

from plugin_support import StandIn, jar, other_extension_jar

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
os.environ["PYSPARK_PYTHON"] = sys.executable

# The jobs are tiny: compiling and starting up cost more than running.
JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"
SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.driver.extraClassPath": f"{jar()}:{other_extension_jar()}",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "4",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.artifact.isolation.enabled": "false",
}


class Sessions:
    def __init__(self, folder):
        self.settings = {
            **SETTINGS,
            "spark.local.dir": str(folder),
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.driver.extraJavaOptions": f"{JVM_OPTIONS} -Djava.io.tmpdir={folder} -Dderby.system.home={folder}",
        }
        self.running = None

    def start(self, settings):
        self.stop()
        builder = SparkSession.builder.appName("unskew-tests")
        for name, value in {**self.settings, "spark.eventLog.enabled": "false", **settings}.items():
            builder = builder.config(name, value)
        self.running = builder.getOrCreate()
        self.running.sparkContext.setLogLevel("ERROR")
        return self.running

    def stop(self):
        if self.running:
            self.running.stop()
            self.running = None


@pytest.fixture(scope="session")
def spark_sessions(tmp_path_factory):
    sessions = Sessions(tmp_path_factory.mktemp("spark"))
    # Settings given as the JVM starts would outlive their session, so the first one has only the common ones.
    sessions.start({})
    yield sessions
    sessions.stop()


@pytest.fixture
def spark(spark_sessions):
    """The shared session: AQE and automatic broadcasts off, 4 partitions. A test's `conf.set`s end with it."""
    session = (spark_sessions.running or spark_sessions.start({})).newSession()
    session._jvm.SparkSession.setActiveSession(session._jsparkSession)
    return session


@pytest.fixture
def logged_spark(spark_sessions):
    """`with logged_spark(folder, settings) as spark`: a new application, whose event log is whole after the block.

    It stops the shared session, so a test takes this or `spark`, not both."""
    @contextlib.contextmanager
    def start(folder, settings=None):
        folder.mkdir(parents=True, exist_ok=True)
        log = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": folder.as_uri()}
        try:
            yield spark_sessions.start({**log, **(settings or {})})
        finally:
            spark_sessions.stop()

    return start


@pytest.fixture
def plugin_warnings(spark_sessions):
    """A function that gives what the plugin has warned of in this test."""
    jvm = (spark_sessions.running or spark_sessions.start({}))._jvm
    core, text = jvm.org.apache.logging.log4j.core, jvm.java.io.StringWriter()
    appender = core.appender.WriterAppender.createAppender(None, None, text, "warnings", False, True)
    appender.start()
    core.config.Configurator.setLevel("unskew", jvm.org.apache.logging.log4j.Level.WARN)
    logger = jvm.org.apache.logging.log4j.LogManager.getLogger("unskew")
    logger.addAppender(appender)
    yield lambda: text.toString().splitlines()
    logger.removeAppender(appender)


@pytest.fixture
def stand_in(spark_sessions, plugin_warnings):
    """A stand-in for the service. `with stand_in.application() as spark` runs a job with the plugin against it.

    The plugin turns its own errors into a warning, so a warning that the test does not expect fails it."""
    with StandIn(spark_sessions) as service:
        yield service
    assert len(plugin_warnings()) == service.expected_warnings, plugin_warnings()
