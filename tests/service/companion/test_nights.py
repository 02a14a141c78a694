"""What the daemon and `doctor` do about a companion's distillation."""

import time
from contextlib import closing

import pytest

from nezuban.state.marks import load_marks, save_marks
from nezuban.state.store import Store
from nezuban_memory.distillation.diary import read_diary
from nezuban_memory.distillation.questions import agree, waiting_questions
from tests.service.console.browsing import ConsoleSite
from tests.service.console.distilled import add_companion, talked
from tests.support.site import until
from tests.support.zones import set_zone


@pytest.fixture
def site(tmp_path, model):
    made = ConsoleSite(tmp_path)
    del made.config["console"]
    add_companion(made, model)
    talked(made, "hana", "I am a pilot.", "I like tea.", "I like rain.")
    yield made
    made.close()


def findings(site, level, **options):
    report = site.json("doctor", status=None, **options)
    return " ".join(each["text"] for each in report["findings"] if each["level"] == level)


def test_it_is_distilled_at_its_time_and_the_last_answer_closes_the_notice(site):
    site.start().schedule_soon("hana")
    until(lambda: site.notices("hana") == ["questions"], "the night's questions")
    assert "has a question" in findings(site, "advice")
    folder = site.folder("hana")
    for question in waiting_questions(folder):
        assert site.notices("hana") == ["questions"]
        agree(folder, question.id)
    assert site.notices("hana") == []


def test_a_missed_night_is_caught_up_and_its_failure_named_until_a_run_succeeds(site, model):
    site.configure("hana", schedule=time.strftime("%H:%M", time.gmtime(time.time() - 3600)))
    site.start().stop_daemon()
    assert not model.calls()
    with closing(Store(site.home.state)) as store:
        marks = load_marks(store, "hana")
        marks.last_slot -= 3 * 86400
        save_marks(store, "hana", marks)
    model.faults["diary"].append((500,))
    site.start()
    until(lambda: site.notices("hana") == ["undistilled"], "the failure's notice")
    assert "last distillation" in findings(site, "fault")
    site.run("distill", "-r", "hana")
    assert read_diary(site.folder("hana"))
    assert "undistilled" not in site.notices("hana")
    assert "distil" not in findings(site, "fault")


def test_doctor_names_a_missing_key_where_it_is_missing(site, model):
    add_companion(site, model, key_env="NEZUBAN_LOCAL_KEY")
    site.config["engines"]["spare"] = model.table(key_file=str(site.root / "key"))
    site.write_config()
    with_key = {"NEZUBAN_LOCAL_KEY": "plainword"}
    assert "NEZUBAN_LOCAL_KEY is not set for this shell" in findings(site, "fault")
    assert "NEZUBAN_LOCAL_KEY" not in findings(site, "fault", env=with_key)
    assert '"spare" has no key' in findings(site, "advice")
    site.start()
    assert "not set for the daemon" in findings(site, "fault", env=with_key)


def test_its_night_follows_the_machines_zone(site):
    del site.config["timezone"]
    site.env |= set_zone(site.root, "Etc/UTC")
    site.configure("hana", schedule=time.strftime("%H:%M", time.gmtime(time.time() + 7200)))
    assert site.start().notices("hana") == []

    set_zone(site.root, "Asia/Tokyo")  # where that time of day is over

    until(lambda: site.notices("hana") == ["questions"], "the night's questions")
