"""CassIO, the vector store under LangChain and LlamaIndex, as it is published."""

import math

import pytest
from cassio.table import ClusteredMetadataVectorCassandraTable, MetadataVectorCassandraTable


def direction(degrees):
    return [math.cos(math.radians(degrees)), math.sin(math.radians(degrees))]


def ids(rows):
    return [row["row_id"] for row in rows]


@pytest.fixture
def options(admin, keyspace):
    return {"session": admin, "keyspace": keyspace, "table": "documents", "vector_dimension": 2}


def test_stores_and_searches_vectors_with_metadata_filters(options):
    table = MetadataVectorCassandraTable(**options, primary_key_type="TEXT")
    for number in range(18):
        metadata = {"parity": "odd" if number % 2 else "even", "third": number % 3}
        table.put(row_id=f"d{number}", body_blob=f"text {number}", vector=direction(10 * number), metadata=metadata)

    assert table.get(row_id="d4")["body_blob"] == "text 4"
    assert ids(table.ann_search(direction(42), n=3)) == ["d4", "d5", "d3"]
    assert ids(table.ann_search(direction(42), n=2, metadata={"parity": "odd"})) == ["d5", "d3"]
    assert ids(table.ann_search(direction(42), n=9, metadata={"parity": "odd", "third": 0})) == ["d3", "d9", "d15"]
    assert ids(table.metric_ann_search(direction(42), n=9, metric="cos", metric_threshold=0.99)) == ["d4", "d5"]
    assert sorted(ids(table.find_entries(n=9, metadata={"parity": "even", "third": 1}))) == ["d10", "d16", "d4"]

    table.put(row_id="d17", vector=direction(43), metadata={"parity": "none"})
    assert table.find_and_delete_entries(metadata={"parity": "even"}) == 9
    assert ids(table.ann_search(direction(42), n=3)) == ["d17", "d5", "d3"]


def test_searches_one_partition(options):
    table = ClusteredMetadataVectorCassandraTable(**options, primary_key_type=["TEXT", "INT"])
    for number in range(12):
        partition, metadata = "ab"[number % 2], {"half": number // 6}
        table.put(partition_id=partition, row_id=number, vector=direction(10 * number), metadata=metadata)

    assert ids(table.ann_search(direction(42), n=2, partition_id="a")) == [4, 6]
    assert ids(table.ann_search(direction(42), n=2, partition_id="b", metadata={"half": 1})) == [7, 9]
