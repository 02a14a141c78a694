"""Switches Web Push on and off for a device."""

from nezuban.console.area import Area

area = Area()
