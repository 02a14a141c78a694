"""On real Claude Code, a quiet daemon pushes each dialog with its command, and then the reply."""

import pytest

from tests.service.console.browsing import ConsoleSite
from tests.support.push_service import PushService
from tests.support.site import until

pytestmark = pytest.mark.agent

SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture
def site(tmp_path):
    made = ConsoleSite(tmp_path)
    yield made
    made.close()


def test_two_dialogs_and_the_turns_end_reach_the_phone(site, claude):
    with PushService() as service:
        site.config["alerts"] = {"push_services": [service.url], "finished": True, "detail": True}
        claude()
        until(site.listens, "the console's start")
        phone = service.switch_on(site.device())
        # With the two waits for an alert, the turn takes over half a minute.
        site.talk(
            "[[bash touch 一つ目.txt]] [[bash touch second.txt]] [[slow 15]] "
            f"[[say 二つ作りました。 The key is {SECRET}]]",
            then=None,
        )

        for count in (1, 2):  # nothing here wakes the daemon
            until(lambda count=count: len(phone.shown) == count, "the dialog's push")
            site.press("Enter")
        until(lambda: len(phone.shown) == 3, "the push at the turn's end")

    heads, details = zip(*(body.split("\n\n") for body in phone.bodies), strict=True)
    assert [head.split()[1:3] for head in heads] == [["needs", "you"]] * 2 + [["has", "finished,"]]
    assert details[:2] == ("touch 一つ目.txt", "touch second.txt")
    assert details[2].startswith("二つ作りました。 The key is ")
    assert SECRET not in details[2]
    assert {shown["navigate"] for shown in phone.shown} == {f"{site.url}/r/main"}
