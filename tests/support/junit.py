"""Reading a JUnit report."""

from xml.etree import ElementTree


def cases(path):
    suite = ElementTree.parse(path).getroot().find("testsuite")
    found = {(c.get("classname").split("@")[0], c.get("name").split("@")[0]): c for c in suite}
    assert [int(suite.get(key)) for key in ("tests", "failures", "skipped")] == [
        len(suite), len(suite.findall("*/failure")), len(suite.findall("*/skipped"))]
    return found


def verdicts(path):
    return {key: next((e.tag for e in case if e.tag != "system-out"), "passed")
            for key, case in cases(path).items()}
