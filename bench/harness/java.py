"""conda-forge's newest OpenJDK, installed once in the user's cache directory."""
import functools
import os
import subprocess
from pathlib import Path

from harness import ROOT, Failure
from harness.measure import show_progress
from harness.workloads import prepare_directory

PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tine" / "openjdk"
JAVA_HOME = PREFIX / "lib" / "jvm"
# HotSpot logs warnings to stdout by default, where the programs print their results.
FLAGS = ["-XX:+UseTransparentHugePages", "-XX:+UseCompactObjectHeaders",
         "-Xlog:disable", "-Xlog:all=warning:stderr"]


def install_jdk() -> None:
    show_progress(f"installing OpenJDK in {PREFIX}")
    process = subprocess.run(
        ["env", "micromamba", "create", "--yes", "--quiet", "--prefix", str(PREFIX),
         "--override-channels", "--channel", "conda-forge", "openjdk>=25"],
        capture_output=True, text=True)
    if process.returncode != 0:
        raise Failure(f"cannot install OpenJDK in {PREFIX} with micromamba:\n{process.stderr}")


@functools.cache
def get_java_command() -> tuple[str, ...]:
    """`java` with FLAGS, and with the classes of bench/native/java on its class path."""
    if not (JAVA_HOME / "release").exists():
        install_jdk()
    sources = sorted((ROOT / "bench" / "native" / "java").glob("*.java"))
    classes = prepare_directory("native-java", [*sources, JAVA_HOME / "release"],
                                [str(JAVA_HOME / "bin" / "javac"), "-d", ".", *map(str, sources)])
    return (str(JAVA_HOME / "bin" / "java"), *FLAGS, "-cp", str(classes))


def get_java_version() -> str:
    return subprocess.check_output([get_java_command()[0], "--version"], text=True).splitlines()[0]
