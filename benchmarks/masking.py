"""How many secrets masking misses, how much ordinary text it spoils, and how fast it is.

    uv run python -m benchmarks.masking [--show] [FOLDER...]

The lines in masking_lines/ are model-labelled, and their values invented. ⟦ ⟧ encloses a secret,
and ⏎ is a line break. The rules were fitted to `tuning`. `held-out` was written without sight of
them, and must not be used to change them. Each FOLDER holds real source; the default is
Python's standard library.
"""

import argparse
import random
import re
import string
import sysconfig
import time
from pathlib import Path

from nezuban_memory.masking import MASK, mask

SETS = Path(__file__).with_name("masking_lines")
SECRET = re.compile("⟦(.*?)⟧", re.DOTALL)
ALPHABETS = {
    "letters and digits": string.ascii_letters + string.digits,
    "with !@#$%^&*": string.ascii_letters + string.digits + "!@#$%^&*",
    "with brackets and commas too": string.ascii_letters + string.digits + "!@#$%^&*()[]{}<>,;.:?",
}
PLACES = (
    "DB_PASSWORD={}",
    "password: {}",
    'api_key = "{}"',
    "パスワード：{}",
    "the password is {}",
)
SUFFIXES = {".py", ".js", ".ts", ".go", ".rs", ".rb", ".php", ".pm", ".sh", ".md"}


def lines_of(name, kind):
    rows = (SETS / f"{name}-{kind}.txt").read_text(encoding="utf-8").splitlines()
    return [row.replace("⏎", "\n") for row in rows]


def unmarked(line):
    return SECRET.sub(r"\1", line)


def missed(lines):
    """Those in which any part of a secret is left."""
    return [
        line
        for line in lines
        if any(part not in SECRET.sub(MASK, line) for part in mask(unmarked(line)).split(MASK))
    ]


def overshot(lines):
    """Those that lose more than their secret."""
    left = missed(lines)
    inexact = (line for line in lines if mask(unmarked(line)) != SECRET.sub(MASK, line))
    return [line for line in inexact if line not in left]


def spoiled(lines):
    return [line for line in lines if mask(line) != line]


def report_set(name, show):
    for kind, judge in (("secret", missed), ("secret", overshot), ("ordinary", spoiled)):
        lines = lines_of(name, kind)
        wrong = judge(lines)
        share = len(wrong) / len(lines)
        print(f"{name}: {judge.__name__} {len(wrong)} of {len(lines)} ({share:.1%})")
        for line in wrong if show else ():
            print(f"    {mask(unmarked(line))!r}")


def generated_missed(alphabet, count=2000):
    """The share of random passwords, 10 to 32 long, of which more than two characters are left."""
    chance = random.Random(0)
    left = 0
    for _ in range(count):
        place = chance.choice(PLACES)
        line = place.format("".join(chance.choices(alphabet, k=chance.randint(10, 32))))
        left += len(mask(line).replace(MASK, "")) > len(place.format("")) + 2
    return left / count


def report_source(folder, show):
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix in SUFFIXES
        and path.is_file()
        and "site-packages" not in path.relative_to(folder).parts
    ]
    texts = [path.read_text(encoding="utf-8", errors="replace") for path in paths]
    started = time.process_time()
    results = [mask(text) for text in texts]
    rate = sum(map(len, texts)) / (time.process_time() - started) / 1e6
    changed = [
        f"{path.relative_to(folder)}: {line.strip()[:160]}"
        for path, text, result in zip(paths, texts, results, strict=True)
        if result != text
        for line in result.split("\n")
        if MASK in line
    ]
    total = sum(text.count("\n") for text in texts)
    print(f"{folder}: masked {len(changed)} of {total:,} lines, at {rate:.1f} M characters/s")
    for line in changed if show else ():
        print(f"    {line}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="print each line that is counted")
    parser.add_argument(
        "folders", nargs="*", type=Path, default=[Path(sysconfig.get_path("stdlib"))]
    )
    arguments = parser.parse_args()
    for path in sorted(SETS.glob("*-secret.txt")):
        report_set(path.name.removesuffix("-secret.txt"), arguments.show)
    for name, alphabet in ALPHABETS.items():
        print(f"generated, {name}: missed {generated_missed(alphabet):.1%}")
    for folder in arguments.folders:
        report_source(folder, arguments.show)


if __name__ == "__main__":
    main()
