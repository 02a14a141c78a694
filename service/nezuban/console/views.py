"""The templates of one language. All that they print is escaped."""

import datetime as dt
import zlib
from pathlib import Path
from urllib.parse import quote

import jinja2

from nezuban.console.markdown import coded, markdown
from nezuban.console.words import load_words
from nezuban_memory.archive.attachments import is_image, shown_name
from nezuban_memory.transcripts.attached import attached_names, without_references

_HERE = Path(__file__).parent
STATIC = _HERE / "static"


class Views:
    """A template is named from templates/, or as `AREA/FILE.html`."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._words = load_words(language)
        self._jinja = jinja = jinja2.Environment(
            loader=jinja2.FileSystemLoader([_HERE / "templates", _HERE / "areas"]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        # One stamp in the path of all files, so that a script's imports are of its own release.
        stamp = zlib.crc32(b"".join(path.read_bytes() for path in sorted(STATIC.iterdir())))
        jinja.filters |= {
            "markdown": markdown,
            "coded": coded,
            "day": self.day,
            "moment": self.moment,
            "segment": lambda text: quote(text, safe="", errors="replace"),
            "number": "{:,}".format,
            **{each.__name__: each for each in (attached_names, without_references, shown_name)},
        }
        jinja.tests["image"] = is_image
        jinja.globals |= {
            "t": self.t,
            "language": language,
            "static": lambda name: f"/static/{stamp:x}/{name}",
        }
        jinja.globals["ui"] = jinja.get_template("ui.html").module

    def t(self, key: str, /, **values: object) -> str:
        return self._words[key].format_map(values)

    def has(self, key: str) -> bool:
        return key in self._words

    def day(self, date: dt.date) -> str:
        """With its year, unless that is this one."""
        this_year = date.year == dt.datetime.now(dt.UTC).year
        return self.t(
            "date.day" if this_year else "date.with_year",
            year=date.year,
            month=self.t("date.months").split()[date.month - 1],
            day=date.day,
            weekday=self.t("date.weekdays").split()[date.weekday()],
        )

    def moment(self, time: dt.datetime) -> str:
        return f"{self.day(time)} {time:%H:%M}"

    def render(self, template: str, block: str | None = None, /, **values: object) -> str:
        """The whole template, or one block of it."""
        found = self._jinja.get_template(template)
        if block is None:
            html = found.render(values)
        else:
            html = "".join(found.blocks[block](found.new_context(values)))
        return html.encode(errors="replace").decode()  # a file's name may be no UTF-8
