"""The readers of Chrome DevTools and VS Code load exported snapshots and find the same sizes."""
import filecmp
import json
import shutil
import subprocess

from observed import HERE, Observed
from support import BUILD

READER = BUILD / "tests/observe/devtools"


def setUpModule():
    lock = "package-lock.json"
    current = (READER / "node_modules/.package-lock.json").exists() and filecmp.cmp(
        HERE / "devtools" / lock, READER / lock)
    shutil.copytree(HERE / "devtools", READER, dirs_exist_ok=True)
    if not current:
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=READER,
                       check=True)


class DevTools(Observed):
    def check(self, process):
        snapshot = self.directory / "heap.heapsnapshot"
        ours = self.json("heap", self.dump(process), "--export", snapshot)
        theirs = json.loads(subprocess.check_output(["node", READER / "read.mjs", snapshot],
                                                    timeout=120))
        self.assertEqual(theirs["problems"], [])
        self.assertEqual(theirs["totalSize"], ours["live_bytes"])
        self.assertEqual(sorted(theirs["roots"]),
                         sorted([root["name"], root["retained_bytes"]] for root in ours["roots"]))
        self.assertEqual(sorted(theirs["classes"]), sorted(
            [row["name"], row["count"], row["size_bytes"]] for row in ours["types"]))
        self.assertCountEqual(theirs["classes"], json.loads(subprocess.check_output(
            ["node", READER / "read_vscode.cjs", snapshot], timeout=120)))

    def export_nodes(self, process):
        """Maps each node's id to its name and size."""
        path = self.directory / "ids.heapsnapshot"
        self.json("heap", self.dump(process), "--export", path)
        snapshot = json.loads(path.read_text())
        names, ids, sizes = (snapshot["nodes"][field::7] for field in (1, 2, 3))
        self.assertEqual(len(set(ids)), len(ids))
        return {node_id: (snapshot["strings"][name], size)
                for name, node_id, size in zip(names, ids, sizes)}

    def test_ids_are_stable_between_dumps(self):
        process = self.start_leak()
        before = self.export_nodes(process)
        self.send_command(process, "leak")
        after = self.export_nodes(process)
        self.assertGreater(len(after), len(before))
        # Stale stack words may retain a few objects in one dump only.
        self.assertLess(len(before.items() - after.items()), 5)

    def test_c(self):
        self.check(self.start_leak())

    def test_guile(self):
        self.check(self.start_on_tine("guile", "--no-auto-compile", HERE / "fixtures/leak.scm"))
