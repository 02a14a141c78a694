"""The hints that a turn was given."""

from nezuban.console.area import Area

area = Area()
