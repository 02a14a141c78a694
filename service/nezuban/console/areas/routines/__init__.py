"""A resident's routines."""

from nezuban.console.area import Area

area = Area()
