"""A companion's invented days: its talk, and what the real pipeline makes of it."""

from datetime import UTC, datetime, timedelta

from nezuban.app.engines import distiller
from nezuban.config.load import load_config
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.companion.conversation import close_turn, open_turn


def add_companion(site, model, name="hana", **engine):
    site.config |= {
        "engines": {"local": model.table(**engine)},
        "chat": {"engine": "local"},
        "distill": {"engine": "local"},
    }
    site.config["residents"][name] = {"agent": "companion", "schedule": "off"}
    site.write_config()


def talked(site, name, *texts, back=1, reply="I see.", gap=10):
    """A turn for each text, `gap` minutes apart, so many days ago."""
    time = (datetime.now(UTC) - timedelta(back)).replace(hour=9, minute=0)
    with open_archive(site.folder(name)) as conn:
        conn.execute("PRAGMA synchronous = OFF")
        for text in texts:
            time += timedelta(minutes=gap)
            close_turn(conn, open_turn(conn, text, time), reply, time)
    return time.date()


def distil(site, name):
    return distiller(load_config(site.home), site.folder(name), capped=False).run()
