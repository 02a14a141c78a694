"""What the console shows of routines, and of the work that a restart ended."""

from playwright.sync_api import expect

from tests.support.site import STAND_IN, until


def test_a_routines_prompt_is_not_shown_as_the_persons(phone, console):
    console.run("routine", "run", "-r", "main", console.add_routine("0 4 1 1 *", "<b>sweep")["id"])
    until(lambda: "sweep" in console.run("recall", "-r", "main").stdout)

    phone.goto("/r/main")

    expect(phone.locator(".said", has_text="<b>sweep").locator("small")).to_have_text("Automatic")


def test_a_night_names_the_commands_that_it_ended(phone, console):
    serving = '(trap "" HUP; exec sleep 8499) & exec "$@"'
    console.configure(command=["sh", "-c", serving, "sh", *STAND_IN])
    console.json("flush-now", "main")

    phone.goto(f"/r/main/nights/{console.json('flush-now', 'main')['id']}")

    expect(phone.get_by_text("Also ended: sleep 8499")).to_be_visible()
