"""The command line of `scripts/differ`, and the loop over episodes."""

import argparse
import itertools
import sys
from pathlib import Path

from cqlclient import Connection

from .generate import TRUNCATE, episode
from .pair import CassandraStuck, Pair, Replicated, Twin
from .reduce import Case, reduce
from .statement import Effect, Statement
from .tally import Tally
from .verdicts import judge

TARGET = Path(__file__).resolve().parents[2] / "target"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Send the same generated CQL to Apache Cassandra and to Helenus, and report where answers differ.",
        epilog="Both servers must be running. An unexplained difference fails the run, as does thin coverage.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--cassandra", default="127.0.0.50", metavar="IP[:PORT]", help="the reference")
    add("--helenus", default="127.0.0.1", metavar="IP[:PORT]", help="the server under test")
    add("--replicas", type=int, choices=range(1, 10), default=1, help="on Helenus; several are asked at QUORUM")
    add("--twin", action="store_true", help="compare Cassandra with itself, which tests the generator")
    add("--keyspace", default="differential", help="dropped and created again for each episode")
    add("--statements", type=int, default=200_000, help="stop after the episode that reaches this many")
    add("--seed", type=int, default=1, help="of the first episode; each later one takes the next number")
    add("--episode-length", type=int, default=1000, help="statements for each schema")
    add("--derived", type=float, default=0.5, metavar="SHARE", help="of episodes that have indexes or views")
    add("--reduce-seconds", type=float, default=15, help="time spent shrinking each kind of difference; 0 for none")
    add("--out", type=Path, default=TARGET / "differences", help="the folder for one script for each kind")
    return parser.parse_args()


def address(text: str) -> tuple[str, int]:
    host, _, port = text.partition(":")
    return host, int(port or 9042)


def run_episode(pair: Pair, seed: int, length: int, derived_share: float, tally: Tally) -> None:
    pair.reset()
    definitions: list[Statement] = []
    history: list[Statement] = []
    for statement in episode(seed, length, derived_share):
        exchange = pair.ask(statement)
        tally.count(exchange)
        if (reasons := judge(pair, exchange)) is None:
            tally.add_difference(Case(seed, definitions.copy(), history.copy(), exchange))
        tally.explained.update(reasons or ())

        # Once the servers hold different things, every later answer would differ for the same reason.
        diverged = exchange.theirs.failed != exchange.ours.failed
        if statement.effect is Effect.SCHEMA and diverged:
            return
        if statement.effect is Effect.WRITE and diverged:
            pair.ask(TRUNCATE)
            history = [earlier for earlier in history if earlier.effect is Effect.SCHEMA]
        elif statement.text.startswith(("CREATE TYPE", "CREATE TABLE")) and statement.effect is Effect.SCHEMA:
            definitions.append(statement)
        elif statement.effect is not Effect.READ and not (exchange.theirs.failed and exchange.ours.failed):
            history.append(statement)


def write_cases(pair: Pair, tally: Tally, directory: Path, reduce_seconds: float) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for stale in directory.glob("kind-*.cql"):
        stale.unlink()
    for number, (kind, count) in enumerate(tally.unexplained.most_common(), 1):
        case, path = tally.examples[kind], directory / f"kind-{number:03}.cql"
        path.write_text((reduce(pair, case, reduce_seconds) if reduce_seconds else case).script(), encoding="utf-8")
        print(f"- {count:,} × {kind} ({path.name})", flush=True)
    if tally.unexplained:
        print(f"\nThe scripts are in {directory}.")


def main() -> int:
    options = parse_arguments()
    cassandra = address(options.cassandra)
    candidate: Connection
    if options.twin:
        candidate = Twin(*cassandra, options.keyspace, 0)
    elif options.replicas > 1:
        candidate = Replicated(*address(options.helenus), options.replicas)
    else:
        candidate = Connection(*address(options.helenus))
    witness = Twin(*cassandra, options.keyspace, 1)
    pair, tally = Pair(Connection(*cassandra), candidate, witness, options.keyspace), Tally()
    try:
        for seed in itertools.count(options.seed):
            try:
                run_episode(pair, seed, options.episode_length, options.derived, tally)
            except CassandraStuck:
                tally.explained["Cassandra fails to build an index, which ends the episode"] += 1
            if sys.stderr.isatty():
                print(
                    f"{tally.statements:,} statements, {tally.unexplained.total():,} differences",
                    end="\r",
                    file=sys.stderr,
                )
            if tally.statements >= options.statements:
                break
    except Exception as error:
        error.add_note(f"The episode's seed was {seed}.")
        write_cases(pair, tally, options.out, reduce_seconds=0)
        raise
    print(tally.markdown(), end="\n\n", flush=True)
    write_cases(pair, tally, options.out, options.reduce_seconds)
    pair.drop()
    return 0 if tally.thorough and not tally.unexplained else 1
