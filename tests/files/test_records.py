import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refiner.files import JsonlWriter, read_records
from refiner.types import InputError

SETTINGS = {"turns": 3, "model": {"name": "small"}, "stop": ("a", "b")}
RECORDS = [{"Id": 0, "text": "café\u2028\x85\n\ud800"}, {"Id": 1, "text": "何", "answer": None}, {"Id": 2}]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out" / "traces.jsonl"


def run(path, settings=SETTINGS, **options):
    with JsonlWriter(path, settings, **options) as writer:
        found = list(writer.existing())
        assert found == RECORDS[: len(found)]
        for record in RECORDS[len(found) :]:
            writer.write(record)
        writer.finish()
    return len(found)


def python(code, *args, **options):
    command = [sys.executable, "-c", f"import sys\nfrom refiner.files import *\n{code}", *map(str, args)]
    return subprocess.run(command, text=True, stderr=subprocess.PIPE, **options)


def test_records_come_back_untouched_and_no_lock_file_is_left(path):
    run(path)
    assert list(read_records(path)) == list(enumerate(RECORDS, 1))
    assert len(path.read_text(encoding="utf-8").splitlines()) == 3
    assert sorted(os.listdir(path.parent)) == ["traces.jsonl", "traces.jsonl.meta.json"]
    with JsonlWriter(path, SETTINGS) as writer:
        assert (len(list(writer.existing())), writer.finished) == (3, True)


@pytest.mark.slow
def test_a_file_cut_at_any_byte_resumes_to_the_same_bytes(path):
    run(path)
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size] + b"\0" * (size % 2 if whole[size] != 10 else 0))
        assert run(path) == whole[: size + 1].count(b"\n")
        assert path.read_bytes() == whole


def retried(path, stop_after=None):
    """Tries the failed records again, and gives the folder as a kill after each write would have left it."""
    with JsonlWriter(path, {}) as writer:
        writer.retry(lambda record: record["failed"])
        done = {record["id"] for record in writer.existing()}
        for id in [id for id in range(4) if id not in done][:stop_after]:
            writer.write({"id": id, "failed": False, "text": "é何\n"})
        return {file: file.read_bytes() for file in path.parent.iterdir()}


def failures(path):
    return [(record["id"], record["failed"]) for _, record in read_records(path)]


def test_a_failed_record_stays_until_its_replacement_is_written(path):
    with JsonlWriter(path, {}) as writer:
        for id in range(3):
            writer.write({"id": id, "failed": id != 1})
    retried(path, stop_after=0)
    assert failures(path) == [(0, True), (1, False), (2, True)]
    killed = retried(path, stop_after=1)
    assert failures(path) == [(0, False), (1, False), (2, True)]
    assert sorted(os.listdir(path.parent)) == ["traces.jsonl", "traces.jsonl.meta.json"]
    for file, data in killed.items():
        file.write_bytes(data)
    with JsonlWriter(path, {}, overwrite=True) as writer:
        writer.write({"id": 0, "failed": True})
    assert failures(path) == [(0, True)]


@pytest.mark.slow
@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.booleans(), min_size=1, max_size=4), st.data())
def test_a_retry_that_is_cut_at_any_byte_loses_no_id_and_repeats_none(failed, data):
    with tempfile.TemporaryDirectory() as folder:
        with JsonlWriter(path := Path(folder, "traces.jsonl"), {}) as writer:
            for id, fails in enumerate(failed):
                writer.write({"id": id, "failed": fails})
        before = path.stat().st_size
        killed, merged = retried(path), data.draw(st.booleans())
        for file, content in killed.items():
            if file.suffix != ".json" and not merged:
                content = content[: data.draw(st.integers(before if file == path else 0, len(content)))]
            if not (merged and file == path):
                file.write_bytes(content)
        ids = [id for id, _ in failures(path)]
        assert ids == list(range(len(ids))) and len(ids) >= len(failed)
        retried(path)
        assert failures(path) == [(id, False) for id in range(4)]


def test_a_finished_file_that_lost_a_record_is_not_finished(path, logged):
    run(path)
    path.write_bytes(path.read_bytes().partition(b"\n")[2])
    with JsonlWriter(path, SETTINGS) as writer:
        assert (len(list(writer.existing())), writer.finished) == (2, False)
    assert "finished with 3 records, and now has 2" in logged[0]


def test_other_settings_are_named_and_change_nothing(path):
    run(path)
    before = path.read_bytes()
    other = SETTINGS | {"model": {"name": "large"}}
    with pytest.raises(InputError, match=r"model\.name was 'small' and is now 'large'\. Pass --overwrite"):
        run(path, other)
    assert path.read_bytes() == before
    assert run(path, other, overwrite=True) == 0
    assert run(path, other) == 3


@pytest.mark.parametrize(
    ("sidecar", "message"), [(None, "has no traces.jsonl.meta.json"), ("{", "damaged"), ('{"format": 2}', "upgrade")]
)
def test_a_file_without_a_usable_sidecar_is_kept(save, sidecar, message):
    path = save("somebody's work", "traces.jsonl")
    if sidecar:
        save(sidecar, "traces.jsonl.meta.json")
    with pytest.raises(InputError, match=message):
        run(path)
    assert path.read_text() == "somebody's work"


@pytest.mark.parametrize("change", [gzip.compress, lambda data: data.decode().encode("utf-16")])
def test_a_file_saved_another_way_is_read_but_not_added_to(path, change):
    run(path)
    path.write_bytes(changed := change(path.read_bytes()))
    assert [record for _, record in read_records(path)] == RECORDS
    with pytest.raises(InputError, match="nothing can be added"):
        run(path)
    assert path.read_bytes() == changed


def test_a_sidecar_of_format_1_opens(save):
    save('{"format": 1, "fingerprint": {"seed": 0}, "finished": true, "records": 1}', "a.jsonl.meta.json")
    with JsonlWriter(save('{"id": 0}\n', "a.jsonl"), {"seed": 0}) as writer:
        assert (list(writer.existing()), writer.finished) == ([{"id": 0}], True)


def test_an_older_fingerprint_is_compared_as_migrated(path):
    run(path, {"tries": 3})
    assert run(path, {"turns": 3}, migrate=lambda stored, now: {"turns": stored["tries"]}) == 3


def test_a_second_process_is_refused_even_with_overwrite(path):
    with JsonlWriter(path, SETTINGS) as writer:
        writer.write(RECORDS[0])
        assert (
            "in use by another process"
            in python("JsonlWriter(sys.argv[1], {}, overwrite=True).__enter__()", path).stderr
        )
    assert run(path) == 1


def test_a_killed_writer_keeps_its_records_and_frees_its_lock(path):
    python("w = JsonlWriter(sys.argv[1], {}).__enter__(); w.write({'a': 1}); import os; os.kill(os.getpid(), 9)", path)
    with JsonlWriter(path, {}) as writer:
        assert (list(writer.existing()), writer.finished) == ([{"a": 1}], False)


def test_a_full_disk_leaves_whole_lines(path):
    code = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (250, 250))
with JsonlWriter(sys.argv[1], {}) as writer:
    for _ in range(9):
        writer.write({"text": "x" * 87})
"""
    assert f"InputError: Cannot write {path}: the disk is full" in python(code, path).stderr
    assert path.stat().st_size == 200
    with JsonlWriter(path, {}) as writer:
        assert len(list(writer.existing())) == 2


def test_nan_is_never_written(path):
    with JsonlWriter(path, {}) as writer, pytest.raises(InputError, match="record 1"):
        writer.write({"p_wrong": float("nan")})
    assert path.read_bytes() == b""


@pytest.mark.slow
def test_standard_output_needs_no_sidecar(tmp_path):
    code = "with JsonlWriter('/dev/stdout', {}) as w: w.write({'a': len(list(w.existing()))}); w.finish()"
    assert python(code, stdout=subprocess.PIPE).stdout == '{"a": 0}\n'
    with (tmp_path / "log").open("a") as log:
        print("kept", file=log, flush=True)
        python(code, stdout=log)
    assert (tmp_path / "log").read_text() == 'kept\n{"a": 0}\n'
    assert os.listdir(tmp_path) == ["log"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_reading_a_file_that_windows_saved(save, logged, encoding):
    text = "\r\n\r\n".join(map(json.dumps, RECORDS)) + '\r\n{"Id": 3, "te'
    assert list(read_records(save(text.encode(encoding)))) == list(zip([1, 3, 5], RECORDS, strict=True))
    assert "line 6: skipped a half-written last line" in logged[0]


@pytest.mark.parametrize("text", ['{}\n{"a": \n{}\n', '{}\n{"a": \n', "{}\n[1]\n", "{}\nwords"])
def test_any_other_bad_line_is_refused(save, text):
    with pytest.raises(InputError, match="line 2"):
        list(read_records(save(text)))
