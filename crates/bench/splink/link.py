"""Splink's side of the linking benchmark.

Takes a CSV of records and a path for their clusters. Prints the seconds that linking and
clustering took, without the reading and writing of those files.
"""

import sys
import time

import duckdb
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

KEYS: tuple[str, ...] = ("email", "app_id", "principal_id")


def main(records_file: str, clusters_file: str) -> None:
    connection = duckdb.connect()
    types = {"unique_id": "BIGINT"} | dict.fromkeys(KEYS, "VARCHAR")
    connection.read_csv(records_file, header=True, dtype=types).create("records")
    settings = SettingsCreator(
        link_type="dedupe_only",
        blocking_rules_to_generate_predictions=[block_on(key) for key in KEYS],
        retain_matching_columns=False,
    )
    linker = Linker(DuckDBAPI(connection).register("records"), settings)

    started = time.perf_counter()
    pairs = linker.inference.deterministic_link()
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs)
    print(time.perf_counter() - started)

    rows = connection.table(clusters.physical_name).order("unique_id").select("cluster_id")
    rows.write_csv(clusters_file, header=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
