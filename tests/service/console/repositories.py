"""Real git repositories for the Changes pages to read."""

import subprocess

from tests.support.programs import bare_env


class Repo:
    def __init__(self, top, branch="main"):
        self.top = top
        top.mkdir(parents=True, exist_ok=True)
        self.env = bare_env(top.parent)
        self.git("init", "-qb", branch)

    def git(self, *arguments, check=True):
        identity = ["-c", "user.name=Agent", "-c", "user.email=agent@example.invalid"]
        command = ["git", *identity, *arguments]
        return subprocess.run(
            command, cwd=self.top, env=self.env, check=check, capture_output=True, text=True
        ).stdout.strip()

    def write(self, name, content):
        path = self.top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def commit(self, message, files=None):
        for name, content in (files or {}).items():
            self.write(name, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")
