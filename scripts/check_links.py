"""Find the links within a built site that lead to no file, or to no anchor."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup


def dead_links(site: Path) -> list[str]:
    pages = {file.resolve(): BeautifulSoup(file.read_bytes(), "html.parser") for file in site.rglob("*.html")}
    anchors = {file: {tag["id"] for tag in page.select("[id]")} for file, page in pages.items()}
    dead = set()
    for file, page in pages.items():
        for tag in page.select("a[href], link[href], img[src], script[src]"):
            address = str(tag.get("href") or tag.get("src") or "")
            link = urlsplit(address)
            if link.scheme or link.netloc:
                continue
            start = site if link.path.startswith("/") else file.parent
            target = (start / unquote(link.path).lstrip("/")).resolve() if link.path else file
            is_there = target.exists() and target.is_relative_to(site.resolve())
            if not is_there or (link.fragment and unquote(link.fragment) not in anchors.get(target, ())):
                dead.add(f"{file.relative_to(site.resolve())}: {address}")
    return sorted(dead)
