import pytest

from tests.support.site import until


@pytest.mark.parametrize(
    ("language", "text", "told"),
    [("en", "approve 9", "was not carried out"), ("ja", "却下 ９", "実行できませんでした")],
)
def test_a_decision_on_no_candidate_is_told_until_one_succeeds(site, language, text, told):
    site.config["language"] = language
    site.configure()
    site.start().run("memory", "propose", "Keeps three bees", "--category", "user")

    site.run("send", "main", text)

    [notice] = until(lambda: site.status()["notices"], "the notice")
    assert notice["kind"] == "decision"
    assert told in notice["text"]
    assert "no candidate 9" in notice["text"]
    site.run("send", "main", "approve 1")
    until(lambda: site.notices() == [], "the notice's end")
    assert "Keeps three bees" in site.run("memory", "list").stdout
