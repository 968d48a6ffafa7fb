"""Real Spark reads a dataset. It needs Java and `pip install pyspark`, which the other tests do not."""

import re
import shutil

import duckdb
import pyarrow.dataset
import pytest

from tests.support import DEMO, ROOT, TRACES, glviewer

pyspark = pytest.importorskip("pyspark.sql")
pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")
MANUAL = (ROOT / "docs" / "sql.md").read_text()


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = pyspark.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def dataset_of(folder, *traces):
    for trace in traces:
        assert glviewer("convert", trace, folder / "fleet.parquet").status == 0
    return folder / "fleet.parquet"


@pytest.mark.parametrize(
    "traces",
    [(DEMO, TRACES / "waits-go1.21.trace", TRACES / "faults/newlines.trace"), (TRACES / "workers.eventlog",)],
    ids=["go", "ghc"],
)
def test_every_table_reads_as_it_was_written(spark, traces, tmp_path):
    for folder in dataset_of(tmp_path, *traces).iterdir():
        written, read = pyarrow.dataset.dataset(folder).to_table(), spark.read.parquet(str(folder))
        assert read.columns == written.column_names
        assert sorted(repr(row.asDict()) for row in read.collect()) == sorted(map(repr, written.to_pylist())), folder


def test_the_manuals_lines_give_what_duckdb_does(spark, tmp_path):
    folder = dataset_of(tmp_path, TRACES / "unannotated/accounts.trace.zst", TRACES / "waits.trace", DEMO)
    query = re.search(r"```sql\n(.*?)```", MANUAL, re.DOTALL)[1]
    program = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1].replace("fleet.parquet", str(folder))
    exec(program, {"spark": spark, "query": query})
    with duckdb.connect() as peer:
        for table in ("spans", "frames"):
            peer.sql(f"CREATE VIEW {table} AS FROM '{folder}/{table}/*.parquet'")
        expected = sorted(peer.sql(query).fetchall())
    assert sorted(map(tuple, spark.sql(query).collect())) == expected and expected
