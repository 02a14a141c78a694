"""A machine's time zone that a test can change: a link like /etc/localtime, which TZ names."""

from pathlib import Path


def set_zone(folder: Path, name: str) -> dict[str, str]:
    """Returns the environment in which it is the machine's zone."""
    link, staged = folder / "localtime", folder / "localtime.new"
    staged.symlink_to(Path("/usr/share/zoneinfo", name))
    staged.replace(link)
    return {"TZ": f":{link}"}
