from pathlib import Path


def test_a_spent_start_stays_spent_after_a_restore(site):
    site.configure()
    site.start().run("briefing", "main", "--agenda", "Settle the cache", "--next")
    backup = site.json("backup")["path"]
    assert "Settle the cache" in Path(site.json("flush-now")["briefing"]).read_text()
    site.talk("the pump needs a washer")

    site.run("restore", backup)

    given = Path(site.json("flush-now")["briefing"]).read_text()
    assert "Settle the cache" not in given
    assert "the pump needs a washer" in given
