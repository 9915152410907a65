"""The manual holds together: its links lead somewhere, and the README lists its pages."""

import re
import unittest

from harness import ROOT

PAGES = [ROOT / name for name in ("README.md", "CHANGELOG.md", "jobs/README.md", "data/README.md")]
PAGES += sorted(ROOT.glob("docs/*.md"))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
                target = page.parent / file if file else page
                with self.subTest(page=page.name, link=f"{file}#{anchor}"):
                    self.assertTrue(target.exists() and (not anchor or anchor in anchors(target)))

    def test_the_readme_lists_every_page(self):
        contents = (ROOT / "README.md").read_text().split("## The manual")[1]
        self.assertEqual([page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in contents], [])
