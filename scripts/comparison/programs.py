"""Builds the programs that use other people's clients, and gives what runs them."""

import os
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Where scripts/applications installs.
APPLICATIONS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "helenus-applications"

type Line = list[str | Path]


@cache
def driver_program(driver: str, name: str, built: Path) -> Line:
    """`name` is `example`, `check` or `reads`. `built` is the folder of Cargo's examples, where Go's go too."""
    folder = ROOT / ("examples" if name == "example" else "tests/drivers") / driver

    def build(*words: str | Path) -> None:
        subprocess.run(words, cwd=folder, check=True, timeout=300, stdout=sys.stderr)

    match driver:
        case "python":
            return [sys.executable, folder / f"{name}.py"]
        case "java":
            build("mvn", "--quiet", "--batch-mode", "compile", "dependency:copy-dependencies")
            classes = f"{folder}/target/classes:{folder}/target/dependency/*"
            quick_start = [] if name == "reads" else ["-XX:TieredStopAtLevel=1"]
            return ["java", *quick_start, "--enable-native-access=ALL-UNNAMED", "--class-path", classes, name.title()]
        case "go":
            build("go", "build", "-o", built / f"go-{name}", "./reads" if name == "reads" else ".")
            return [built / f"go-{name}"]
        case "node":
            build("npm", "ci", "--silent")
            return ["node", folder / ("example.ts" if name == "example" else f"{name}.js")]
        case _:
            return [built / f"{driver}-{name}"]


def spark_program(name: str) -> Line:
    home = APPLICATIONS
    if not home.exists():
        raise SystemExit("Spark is not installed: run scripts/applications first")
    (jar,) = (home / "jars").glob("spark-cassandra-connector-*.jar")
    variables = [f"JAVA_HOME={home}/lib/jvm", "SPARK_LOCAL_IP=127.0.0.1", f"PYSPARK_PYTHON={home}/bin/python"]
    # Not by spark-submit, which keeps its input from the program.
    variables.append(f"PYSPARK_SUBMIT_ARGS=--jars {shlex.quote(str(jar))} pyspark-shell")
    return ["env", *variables, home / "bin/python", ROOT / "tests/python/applications" / f"spark_{name}.py"]
