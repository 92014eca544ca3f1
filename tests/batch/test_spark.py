"""On real PySpark, with two executor processes on loopback."""

import datetime
import shutil
import sys

import pytest

import clinrex
from clinrex.batch.spark import apply
from clinrex.data.read import read_rows

pyspark = pytest.importorskip("pyspark", reason="needs the spark extra")

pytestmark = [
    pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java"),
    pytest.mark.usefixtures("folder"),
    # PySpark says so even of Arrow batches, which never pass through pandas.
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
    # PySpark 3.5 uses distutils, and leaves the socket of a `collect` open.
    pytest.mark.filterwarnings("ignore:distutils Version classes", "ignore:unclosed <socket:ResourceWarning"),
]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.find_spark_home import _find_spark_home
    from pyspark.sql import SparkSession

    scratch = tmp_path_factory.mktemp("spark")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(scratch)
        patch.setenv("SPARK_HOME", _find_spark_home())
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.ui.enabled": "false",
            "spark.executor.memory": "512m",
            "spark.local.dir": str(scratch),
            "spark.sql.execution.arrow.maxRecordsPerBatch": "30",
            "spark.task.maxFailures": "1",
        }
        session = SparkSession.builder.master("local-cluster[2,1,512]").config(map=settings).getOrCreate()
        yield session
        session.stop()


def test_executors_give_the_rows_of_the_command(spark):
    notes = [tuple(row.values()) for row in read_rows("notes.jsonl")]
    frame = spark.createDataFrame(notes, "id string, group string, date string, text string")
    models = ["mets.json", "smoking.json"]
    results = apply(frame, models, carry="date", all_notes=True).collect()
    assert [row.asDict() for row in results] == clinrex.tabulate(
        "notes.jsonl", models, carry="date", all_notes=True
    )


def test_copied_columns_keep_their_types_and_a_bad_note_is_not_lost(spark):
    frame = spark.sql(
        "SELECT * FROM VALUES (7L, DATE'2024-01-31', '5 METs'), (8L, NULL, CAST(X'ff' AS string)) "
        "AS notes(NOTE_ID, `seen.on`, body)"
    )
    options = {"text_column": "body", "carry": "seen.on"}
    rows = apply(frame, "mets.json", all_notes=True, **options).collect()
    assert [(row.id, row["seen.on"], row.value, row.status) for row in rows] == [
        (7, datetime.date(2024, 1, 31), 5.0, "found"),
        (8, None, None, "failed"),
    ]
    with pytest.raises(pyspark.errors.PythonException, match="note 8: has bytes that are not UTF-8"):
        apply(frame, "mets.json", **options).collect()


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("1 AS id, 'x' AS body", "no column named text"),
        ("'x' AS text", "no id"),
        ("1 AS id, 2 AS text", "strings"),
    ],
)
def test_wrong_columns_are_refused_on_the_driver(spark, columns, cause):
    with pytest.raises(clinrex.InputError, match=cause):
        apply(spark.sql(f"SELECT {columns}"), "mets.json")


def test_the_rows_of_a_note_are_joined_wherever_they_lie(spark):
    rows = [
        ("a", 1, "p1", "2024-01-31", "Reached 1"),
        ("b", 1, "NULL", None, "7 METs"),
        ("c", 2, "p3", None, "8 METs"),
        *(("a", line, None, None, "") for line in range(3, 10)),
        ("a", 10, None, None, " METs"),
        ("a", 2, None, None, "2.5"),
    ]
    columns = "note_id string, line int, pat_id string, contact_date string, text string"
    results = apply(spark.createDataFrame(rows, columns), "mets.json", all_notes=True).collect()
    assert sorted((row.id, row.group, row.date, row.value, row.status) for row in results) == [
        ("a", "p1", "2024-01-31", 12.5, "found"),
        ("b", None, None, 7.0, "found"),
        ("c", "p3", None, None, "failed"),
    ]


def test_repeated_ids_draw_a_warning(spark, caplog):
    rows = [("a", "Reached 1"), ("NULL", "x"), ("NULL", "y"), ("a", "2 METs")]
    apply(spark.createDataFrame(rows[:3], "id string, text string"), "mets.json")
    assert "repeated" not in caplog.text
    apply(spark.createDataFrame(rows, "id string, text string"), "mets.json")
    assert "ids are repeated, such as a." in caplog.text


def test_ready_made_variables_give_standard_values_and_links(spark):
    frame = spark.createDataFrame([("n1", "BP 120/80. Weight 70 kg.")], "id string, text string")
    rows = apply(frame, ["blood_pressure", "weight in lb"]).collect()
    assert [(row.standard_value, row.standard_unit, row.belongs_to) for row in rows] == [
        (120, "mmHg", None),
        (80, "mmHg", 3),
        (154.32, "lb", None),
    ]
