"""What has changed in a resident's repository."""

from nezuban.console.area import Area

area = Area()
