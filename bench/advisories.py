"""What it costs to import a feed of the size and shape of a year's, and to use it.

usage: advisories.py HPCPKG
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import Program
from synthetic import add_recipe

RECORDS, PRODUCTS = 45000, 9000


def record(i: int, products: int = PRODUCTS) -> dict[str, Any]:
    """One in five is yet to be analysed."""
    product = f"cpe:2.3:a:vendor:p{i % products}"
    matches = [{"vulnerable": True, "criteria": f"{product}:*:*:*:*:*:*:*:*",
                "versionStartIncluding": f"{k}.0", "versionEndExcluding": f"{k}.{i % 50}"}
               for k in range(4)]
    score = {"baseSeverity": "HIGH", **{f"measure{k}": "NOT_DEFINED" for k in range(20)}}
    return {"id": f"CVE-2099-{i}", "lastModified": "2099-01-01T00:00:00",
            "descriptions": [{"lang": lang, "value": f"fault number {i} " * 25}
                             for lang in ("en", "es")],
            "metrics": {"cvssMetricV31": [{"type": "Primary", "cvssData": score}]},
            "references": [{"url": f"https://example.org/{i}/{k}"} for k in range(5)],
            **({"configurations": [{"nodes": [{"cpeMatch": matches}]}]} if i % 5 else {})}


def main(binary: Path, work: Path) -> None:
    program, feed = Program(binary, work, [work / "repo"]), work / "year.json.gz"
    for i in range(40):
        add_recipe(work / "repo", f"p{i}", cpe=f"vendor:p{i}", depends=[f"p{i - 1}"] if i else [])
    program.usage("install", "p39")
    with gzip.open(feed, "wt", compresslevel=1) as out:
        out.write('{"vulnerabilities": [')
        for i in range(RECORDS):
            out.write(("," if i else "") + json.dumps({"cve": record(i)}, indent=4))
        size = out.write("]}") and out.tell()
    print(f"| {RECORDS:,} records in {size / 1e6:.0f} MB; 40 installs | CPU | Memory |")
    print("|---|---|---|")
    for words in (["spec", "p39"], ["advisories", "import", str(feed)], ["spec", "p39"],
                  ["advisories"], ["outdated"]):
        seconds, megabytes = program.usage(*words)
        print(f"| `{' '.join(words[:2])}` | {seconds * 1000:,.0f} ms | {megabytes:.0f} MB |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
