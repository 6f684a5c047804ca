"""A test report as JUnit XML, which CI systems display."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from control_plane.domain.visible import visible
from control_plane.policy.rehearsal.reports import TestReport


def junit_xml(report: TestReport) -> str:
    counts = {"tests": str(len(report.tests)), "failures": str(len(report.failures))}
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name="esclusa policy test", errors="0")
    for test in report.tests:
        file = visible(test.file)  # XML has no way to write most control characters
        case = SubElement(suite, "testcase", classname=file, name=visible(test.name), file=file)
        case.attrib |= {"line": str(test.line or 1), "time": f"{test.seconds:.3f}"}
        if test.failure is not None:
            SubElement(case, "failure", message=visible(test.failure))
    indent(root)
    document: bytes = tostring(root, encoding="us-ascii", xml_declaration=True)
    return document.decode() + "\n"
