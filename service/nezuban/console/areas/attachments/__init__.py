"""Photos and files that go with a message."""

from nezuban.console.area import Area

area = Area()
