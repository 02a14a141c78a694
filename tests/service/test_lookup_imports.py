"""`recall`, `detail` and `search` spend most of their time on imports, so they must make few."""

import pytest

from nezuban_memory.folder import MemoryFolder
from tests.memory.talk import Talk, stratum

HEAVY = {
    "difflib",
    "hashlib",
    "json",
    "shutil",
    "tempfile",
    "yaml",
    "nezuban.notice_texts",
    "nezuban_memory.carry",
    "nezuban_memory.masking",
    "nezuban_memory.prompts",
    "nezuban_memory.strata.reading",
    "nezuban_memory.transcripts",
    "nezuban_supervisor",
}


@pytest.mark.parametrize(
    ("arguments", "also_unused"),
    [
        (["recall"], {"nezuban_memory.lookup.detail", "nezuban_memory.lookup.search"}),
        (["detail", "t1"], {"nezuban_memory.lookup.search", "nezuban_memory.ledger"}),
        (["search", "washer"], {"nezuban_memory.lookup.detail", "nezuban_memory.ledger.book"}),
    ],
)
def test_a_lookup_imports_nothing_heavy(site, arguments, also_unused):
    site.home.root.mkdir(exist_ok=True)
    site.home.config.write_text('timezone = "UTC"\n[residents.main]\nagent = "none"\n')
    folder = MemoryFolder(site.home.memory_of("main"), "main")
    folder.create()
    Talk(site.root).turn("the pump needs a washer").into(folder)
    stratum(folder, "2027-01-09", "## To do\n- buy a washer", title="The pump")
    site.run(*arguments)  # the first search reads the stratum

    done = site.run(*arguments, env={"PYTHONVERBOSE": "1"})

    imported = {
        line.split("'")[1] for line in done.stderr.splitlines() if line.startswith("import '")
    }
    assert "the pump needs a washer" in done.stdout
    assert "nezuban.cli.lookup" in imported
    assert not imported & (HEAVY | also_unused)
