"""Tell a model which day it is reading about, so that "tomorrow" can become a date."""

from datetime import date, timedelta

from nezuban_memory.prompts.templates import Templates

_SATURDAY = 5


def day_name(words: Templates, day: date) -> str:
    names = words.say("distill_weekdays").split()
    return f"{day} ({names[day.weekday()]})" if len(names) == 7 else str(day)


def date_line(words: Templates, day: date) -> str:
    """The nearby dates are spelt out, because small models miscount days."""
    saturday = day + timedelta(_SATURDAY - day.weekday())
    return words.say(
        "distill_date",
        date=day_name(words, day),
        tomorrow=day + timedelta(1),
        weekend=f"{saturday}/{saturday + timedelta(1)}",
    )
