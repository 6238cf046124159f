"""Two wizards in one folder are used at random, and killed. WICCAP_SEED and WICCAP_CASES make it search further."""

import os
import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from wiccap_scrapy.rule.text.encoding import as_shown

RULE = """<Wiccap Name="{}" Url="site/index.html">
  <!-- by hand -->
  <Region Name="Teas">
    <Record Name="Tea" Css="li" Key="name"><Item Name="name" Css="h2"/></Record>
  </Region>
  <Section Name="More" Css="ol" Like="Teas"/>
</Wiccap>
"""
NAMES = ["a.xml", "b.xml", "c.xml"]


@dataclass
class Folder:
    """What the users may count on."""

    path: object
    saved: dict
    unsaved: dict = field(default_factory=dict)  # The text of each document that has changes, by its id.

    def check(self):
        assert {each.name: as_shown(each.read_bytes().decode()) for each in self.path.glob("*.xml")} == self.saved


class User:
    def __init__(self, start, folder, chance):
        self.start, self.folder, self.chance = start, folder, chance
        self.app = start("a.xml")
        self.begin(self.app.get("state"))

    @property
    def text(self):
        return self.state["text"]["xml"]

    def begin(self, state):
        """A document has been opened, with its unsaved text or else with its file's."""
        self.state, self.past, self.future = state, [], []
        document, path = state["text"]["document"], state["file"]["path"]
        self.clean = None if document in self.folder.unsaved else self.text
        assert self.text == self.folder.unsaved.get(document, self.folder.saved[path])

    def see(self, state):
        self.state = state
        assert state["file"]["dirty"] == (self.text != self.clean)
        self.folder.unsaved.pop(state["text"]["document"], None)
        if self.text != self.clean:
            self.folder.unsaved[state["text"]["document"]] = self.text

    def change(self, route, **body):
        before, is_typing_on = self.text, self.state["text"]["typing"] and route == "xml/type"
        answer = self.app.api("POST", route, body)
        assert answer.status in (200, 400), answer.text
        self.see(answer.json() if answer.status == 200 else self.app.get("state"))
        if self.text != before and not is_typing_on:
            assert answer.status == 200
            self.past, self.future = [*self.past, before], []

    def edit(self):
        node, word = self.chance.choice(["0", "0.0", "0.0.0", "1"]), f"w{self.chance.randrange(10**6)}"
        route = self.chance.choice(["add", "add", "rename", "set", "delete"])
        self.change(f"node/{route}", node=node, parent=node, kind="Item", name=word, property="Css", value=word)

    def type(self):
        lines = self.text.split("\n")
        lines.insert(self.chance.randrange(len(lines)), self.chance.choice(["<!-- é -->", "", "", "<Ite"]))
        typed = "\n".join(lines) if self.state["text"]["readable"] else self.text.replace("<Ite\n", "")
        self.change("xml/type", xml=typed)
        assert self.text == typed

    def undo(self, route="undo"):
        source, target = (self.past, self.future) if route == "undo" else (self.future, self.past)
        expected, path = self.text, self.state["file"]["path"]
        if source:
            target.append(expected)
            expected = source.pop()
        self.see(self.app.post(route))
        assert (self.text, self.state["file"]["path"]) == (expected, path)

    def redo(self):
        self.undo("redo")

    def reload(self):
        before = self.text
        self.see(self.app.get("state"))
        assert self.text == before

    def save(self):
        name = self.chance.choice([None, None, *NAMES])
        if self.app.api("POST", "save", {"path": name}).status == 409:
            self.folder.check()
            if self.chance.random() < 0.5:
                return self.reload()
            self.app.post("save", path=name, overwrite=True)
        self.clean = self.folder.saved[name or self.state["file"]["path"]] = self.text
        return self.reload()

    def open(self):
        self.begin(self.app.post("open", path=self.chance.choice(sorted(self.folder.saved))))

    def open_draft(self):
        if drafts := self.app.get("files")["drafts"]:
            self.begin(self.app.post("draft/open", id=self.chance.choice(drafts)["id"]))

    def restart(self):
        before = self.state
        is_current = before["file"]["dirty"] and not self.app.get("file-status")["changed_on_disk"]
        self.app.process.kill()
        self.app.process.wait()
        self.app = self.start(before["file"]["path"])
        self.begin(self.app.get("state"))
        assert not is_current or self.state["text"]["document"] == before["text"]["document"]


@pytest.mark.slow
def test_no_text_is_lost_and_no_file_is_written_unasked(wizard, tmp_path):
    chance = random.Random(int(os.environ.get("WICCAP_SEED", 0)))
    folder = Folder(tmp_path, {name: RULE.format(name) for name in NAMES[:2]})
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text("<li><h2>Assam</h2>")
    for (name, text), line_end in zip(folder.saved.items(), ("\n", "\r\n"), strict=True):
        (tmp_path / name).write_text(text, encoding="utf-8", newline=line_end)
    users = [User(wizard, folder, chance) for _ in range(2)]
    mix = Counter(edit=12, type=8, undo=6, redo=3, reload=2, save=3, open=2, open_draft=2, restart=1)
    for action in chance.choices(list(mix.elements()), k=int(os.environ.get("WICCAP_CASES", 200))):
        getattr(chance.choice(users), action)()
        folder.check()
        listed = {draft["id"] for draft in users[0].app.get("files")["drafts"]}
        assert listed == folder.unsaved.keys() - {user.state["text"]["document"] for user in users}
    assert listed
    for document in listed:
        assert users[0].app.post("draft/open", id=document)["text"]["xml"] == folder.unsaved[document]
