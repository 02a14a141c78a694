"""A resident's carried lines."""

from nezuban.console.area import Area

area = Area()
