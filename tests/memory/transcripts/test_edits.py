import json

import pytest

from nezuban_memory.transcripts.edits import edited_files
from nezuban_memory.transcripts.records import Entry, Kind

PATCH = (
    "*** Begin Patch\n*** Update File: a b.py\n@@\n-x\n+y\n*** Add File: 窯.txt\n+z\n*** End Patch"
)
DONE = Entry(Kind.TOOL_RESULT, "done")


@pytest.mark.parametrize(
    ("name", "text", "files"),
    [
        ("Edit", '{"file_path": "/w/a.py"}', ["/w/a.py"]),
        ("NotebookEdit", '{"notebook_path": "/w/a.ipynb"}', ["/w/a.ipynb"]),
        ("replace", '{"file_path": "a.py"}', ["a.py"]),
        ("apply_patch", PATCH, ["a b.py", "窯.txt"]),
        ("exec_command", json.dumps({"cmd": PATCH}, ensure_ascii=False), ["a b.py", "窯.txt"]),
        ("Read", '{"file_path": "/w/a.py"}', []),
        ("Write", "cut sho", []),
    ],
)
def test_the_files_of_a_call(name, text, files):
    assert edited_files(Entry(Kind.TOOL_CALL, text, name), DONE) == files


def test_a_call_that_failed_edited_nothing():
    write = Entry(Kind.TOOL_CALL, '{"file_path": "/w/a.py"}', "Write")
    patch = Entry(Kind.TOOL_CALL, PATCH, "apply_patch")

    assert edited_files(write, Entry(Kind.TOOL_RESULT, "denied", failed=True)) == []
    assert edited_files(patch, Entry(Kind.TOOL_RESULT, "apply_patch verification failed")) == []
