"""The workbench and the ledger from a shell, with no daemon and no agent."""

import os
import pty
import subprocess

import pytest

from nezuban.home import own_command
from tests.service.mcp.test_server import served

TALK = "User: the kiln\nClaude: a dull aside\nUser: from now on, glaze\n"


@pytest.fixture
def notes(site):
    site.configure(agent="none")
    summaries = site.user_home / "sumitsugi" / "summaries"
    summaries.mkdir(parents=True)
    (summaries / "2026-01-01.md").write_text("---\ntitle: Kiln\ntags: clay\n---\ngas kiln\n")
    (summaries / "2026-02-01.md").write_text("# Later\n\n\nelectric KILN\x1b[2J\n")
    return summaries.parent


def test_strata_are_imported_written_listed_and_collated(site, notes):
    assert len(site.json("strata", "import", notes)["added"]) == 2
    site.run("strata", "new", "--title", "Mine", env={"EDITOR": "echo a wood kiln >>"})
    failed = site.run("strata", "new", env={"EDITOR": "f() { echo kept >$1; false; }; f"}, status=1)
    assert "Your text is kept in" in failed.stderr
    listed = site.json("strata", "list", "-r", "main")["strata"]
    assert [each["title"] for each in listed] == ["Mine", "Later", "Kiln"]
    assert (listed[2]["date"], listed[2]["tags"]) == ("2026-01-01", ["clay"])
    assert "gas kiln" in site.run("strata", "show", listed[2]["path"]).stdout
    hits = site.json("strata", "collate", "kiln", "-r", "main", "--context", 0)["hits"]
    assert [hit["text"].split()[0] for hit in hits] == ["gas", "electric", "a"]
    assert "\x1b" not in site.run("strata", "collate", "kiln", "--prompt").stdout


def test_a_start_is_composed_set_and_cancelled(site, notes):
    site.configure(strata="~/sumitsugi")
    done = site.run("briefing", "--agenda", "Buy a kiln", "--collate", "gas", "--next")
    assert all(text in done.stderr for text in ("* 2026-01-01.md", "of 9,500"))
    assert site.run("briefing").stdout == done.stdout
    assert "Buy a kiln" not in site.json("briefing", "--usual")["briefing"]
    assert site.json("briefing", "--cancel") == {"cancelled": True}
    assert not site.json("briefing")["next"]


def test_one_residents_memory_never_appears_in_anothers(site, notes):
    site.configure(strata=str(notes))
    site.configure("other", agent="none")
    site.run("memory", "propose", "owns a kiln", "-r", "main")
    site.run("memory", "approve", 1, "-r", "main")
    assert len(site.json("search", "kiln", "-r", "main")["hits"]) == 3
    assert site.json("search", "kiln", "-r", "other")["hits"] == []
    assert "kiln" not in site.run("briefing", "other").stdout.lower()
    site.run("memory", "list", "-r", "main", env={"NEZUBAN_RESIDENT": "other"}, status=3)
    site.configure("other", strata=str(notes / "summaries"))
    assert "share no memory" in site.run("briefing", "other", status=2).stderr


def test_an_agent_proposes_and_decides_nothing(site, notes):
    inside = {"NEZUBAN_RESIDENT": "main"}
    assert site.json("memory", "propose", "-r", "main", "likes tea", env=inside)["id"] == 1
    for verb in ("approve 1", "reject 1", "amend 1", "edit 1", "forget 1", "review"):
        assert "only the person" in site.run("memory", *verb.split(), env=inside, status=3).stderr
    assert site.json("memory", "approve", 7, 1, status=2)["approved"] == [1]
    site.run("memory", "edit", 1, env={"EDITOR": "echo likes oolong >"})
    assert "likes oolong" in site.run("memory", "show", "-r", "main", 1, env=inside).stdout
    assert site.json("memory", "forget", 1) == {"forgotten": [1]}


def test_review_settles_a_category_and_leaves_what_is_skipped(site, notes):
    for text, category in (("a red castle", "unsure"), ("b", "user"), ("a blue castle", "fiction")):
        site.run("memory", "propose", text, "--category", category)
    site.run("memory", "approve", 1, status=3)
    assert "Near [1] fiction" in site.run("memory", "review", text="a\nf\nr\ns\n").stdout
    assert [each["id"] for each in site.json("memory", "pending")["candidates"]] == [3]


def test_pruning_asks_at_a_terminal(site, notes):
    ours, theirs = pty.openpty()
    command = [*own_command(), "prune"]
    process = site.spawn(command, stdin=theirs, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    os.write(ours, f"{TALK}\x049\n1,3\nFire it\n".encode())
    prompt, report = (data.decode() for data in process.communicate(timeout=60))
    os.close(ours)
    os.close(theirs)
    assert ("the kiln" in prompt, "dull" in prompt, "Fire it" in prompt) == (True, False, True)
    assert all(text in report for text in ("1 to 3", "2 of 3 blocks", "in 3: from now on"))


def test_a_pruned_start_that_cannot_be_given_is_not_left_set(site, notes):
    site.configure(agent="demo")
    arguments = ("prune", "--keep", 1, "--agenda", "Fire it", "--restart")
    assert "Keep less" in site.run(*arguments, text="x" * 10_000, status=2).stderr
    assert "taken back" in site.run(*arguments, text=TALK, status=1).stderr
    assert not site.json("briefing")["next"]


def test_a_resident_is_flushed_and_restarted_on_the_transplant(site):
    site.configure()
    site.start()
    site.talk("an unsaved idea")
    arguments = ("prune", "--keep", 1, "--agenda", "Fire it", "--restart")
    record = site.json(*arguments, text=TALK)["rollover"]
    assert (record["outcome"], record["restarted"], record["briefed"]) == ("saved", True, True)
    assert "an unsaved idea" in site.strata()[0]
    given = "".join(path.read_text() for path in site.home.run_of("main").glob("briefing*"))
    assert ("the kiln" in given, "unsaved idea" in given) == (True, False)
    site.talk("/lie", command=True)
    assert "taken back" in site.run(*arguments, text=TALK, status=3).stderr
    assert not site.json("briefing")["next"]


def test_the_tools_collate_propose_and_read_what_is_confirmed(site, notes):
    site.configure(strata=str(notes))

    async def visit(client, call):
        tools = (await client.list_tools()).tools
        writing = [tool.name for tool in tools if not tool.annotations.read_only_hint]
        assert writing == ["propose", "remove_routine"]
        assert "gas kiln" in await call("collate", keywords="kiln")
        assert '"approve 1"' in await call("propose", text="owns a kiln")
        assert "only a candidate" in await call("confirmed", id=1, fails=True)
        site.run("memory", "approve", 1)
        assert "owns a kiln" in await call("confirmed")

    served(site, visit)
