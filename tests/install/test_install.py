"""Each way of getting tine, used from a directory outside the checkout."""
import re
import shutil
import unittest
from pathlib import Path

from support import BUILD, ROOT, SUM, OutsideCheckout


class Tree:
    """Checks on the tree at `prefix`, however it got there."""

    def test_tine_run_uses_its_own_drop_in(self):
        self.run_command("cc", "-D_GNU_SOURCE", ROOT / "tests/run/which_libgc.c", "-lgc", "-o",
                         "client")
        used = self.run_command(self.prefix / "bin/tine", "run", "./client")
        self.assertEqual(Path(used.strip()).resolve(), self.find_file("libgc.so.1"))
        self.assertEqual(self.find_file("libgc.so.1").parent.name, "tine")

    def test_the_drop_in_links_through_pkg_config(self):
        self.check_client(self.link_client(["cc"]))
        loaded = re.search(r"libgc.so.1 => (.*) \(", self.run_command("ldd", "client"))[1]
        self.assertEqual(Path(loaded).resolve(), self.find_file("libgc.so.1"))
        for name in ("libgc.so", "libgc.a", "bdw-gc.pc"):
            self.assertTrue((self.find_file("libgc.so.1").parent / name).exists(), name)

    def test_pkg_config(self):
        flags, directory = self.get_flags("tine"), self.find_file("libtine.so").parent
        for compiler in (["cc", "-std=c99"], ["c++", "-x", "c++"]):
            self.run_command(*compiler, "-Wall", "-Wextra", "-Werror", "consumer/main.c", *flags)
            self.assertEqual(self.run_command("./a.out", LD_LIBRARY_PATH=str(directory)),
                             SUM)

    def test_cmake_package(self):
        self.check_cmake_project(f"-DCMAKE_PREFIX_PATH={self.prefix}")

    def test_no_file_refers_to_the_build(self):
        for binary in (self.prefix / "bin/tine", self.find_file("libtine.so"),
                       self.find_file("libgc.so.1")):
            self.assertNotIn(str(BUILD), self.run_command("ldd", binary))
        for text in (*self.prefix.rglob("*.cmake"), self.find_file("tine.pc")):
            self.assertNotIn(str(ROOT), text.read_text())


class Installed(Tree, OutsideCheckout):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.run_command("cmake", "--install", BUILD, "--prefix", cls.directory / "first")
        cls.prefix = (cls.directory / "first").rename(cls.directory / "moved here")

    def list_subcommands(self):
        main_help = self.run_command(self.prefix / "bin/tine", "--help")
        return [name for name in re.findall(r"^  ([a-z]+) ", main_help, re.M) if name != "help"]

    def list_flags(self, subcommand):
        text = self.run_command(self.prefix / "bin/tine", subcommand, "--help")
        options = text[text.index("Options:"):text.index("Examples:")]
        return re.findall(r"^  (?:-., )?(--[\w-]+)", options, re.M)

    def complete(self, *words):
        script = '''source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                    _tine "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'''
        return self.run_command("bash", "-c", script, "bash",
                                self.find_file("completions") / "tine",
                                self.prefix / "bin/tine", *words).split()

    def test_the_library_is_versioned_and_needs_only_libc(self):
        dynamic = self.run_command("readelf", "-d", self.find_file("libtine.so"))
        self.assertRegex(dynamic, r"SONAME.*\[libtine\.so\.\d")
        self.assertEqual(re.findall(r"NEEDED.*\[(?!ld-linux)(.*)\]", dynamic), ["libc.so.6"])

    def test_the_libraries_export_only_what_the_header_declares(self):
        declared = set(re.findall(r"\btine_\w+", self.find_file("tine.h").read_text()))
        for table, library in (("-D", "libtine.so"), ("-g", "libtine.a")):
            listing = self.run_command("nm", table, "--defined-only", self.find_file(library))
            exported = set(re.findall(r"^\w+ [^A] (\w+)", listing, re.M))
            self.assertIn("tine_collect", exported)
            self.assertEqual(exported - declared, set(), library)

    def test_man_pages_describe_every_subcommand_and_flag(self):
        def render_page(name):
            source = self.prefix / f"share/man/man1/{name}.1"
            self.assertEqual(self.run_command("groff", "-k", "-man", "-ww", "-z", source), "")
            return self.run_command("groff", "-k", "-man", "-Tascii", "-P-cbou", source)
        main_help = render_page("tine")
        for subcommand in self.list_subcommands():
            self.assertIn(f"tine-{subcommand}(1)", main_help)
            text = render_page(f"tine-{subcommand}")
            for part in ("SYNOPSIS", "DESCRIPTION", "EXAMPLES", *self.list_flags(subcommand)):
                self.assertIn(part, text)

    def test_completion(self):
        self.assertEqual(self.complete(""), [*self.list_subcommands(), "help"])
        for subcommand in self.list_subcommands():
            self.assertEqual(self.complete(subcommand, "--"), self.list_flags(subcommand))
        self.assertEqual(self.complete("run", "--stats", "=", "o"), ["on", "off"])
        self.assertIn("printenv", self.complete("run", "--stats", "printen"))
        self.assertEqual(self.complete("run", "--", "ls", "--"), [])


class Package(Tree, OutsideCheckout):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.run_command("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", cls.directory)
        cls.packages = {path.name.partition("_")[0]: path for path in cls.directory.glob("*.deb")}
        for package in cls.packages.values():
            cls.run_command("dpkg-deb", "--extract", package, "root")
        cls.prefix = cls.directory / "root/usr"

    def test_only_the_command_depends_on_more_than_libc(self):
        self.assertEqual(set(self.packages), {"libtine1", "libtine-dev", "tine"})
        control = {name: self.run_command("dpkg-deb", "--field", path)
                   for name, path in self.packages.items()}
        self.assertRegex(control["libtine1"], r"Depends: libc6 \([^,]*\)\n")
        self.assertRegex(control["libtine-dev"], r"Depends: libtine1 \(= [^,]*\)\n")
        self.assertRegex(control["tine"], r"Depends: libtine1 .*libglib2\.0-0")
        self.assertNotRegex("".join(control.values()),
                            r"(Depends|Provides|Replaces|Conflicts): .*libgc1")

    def test_apt_can_install_them_together(self):
        plan = self.run_command("apt-get", "--simulate", "--reinstall", "install",
                                *self.packages.values())
        self.assertLessEqual(set(self.packages), set(re.findall(r"^Inst (\S+)", plan, re.M)))


class Fetched(OutsideCheckout):
    def test_the_library_builds_alone_from_a_git_url(self):
        # A new repository, so that the test sees the files as they are, committed or not.
        shutil.copytree(ROOT, self.directory / "origin", ignore=lambda directory, names: [
            name for name in names if directory == str(ROOT) and name.startswith(("build",
                                                                                  ".git"))])
        git = ["git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=test@localhost",
               "-c", "commit.gpgsign=false"]
        for step in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Snapshot"]):
            self.run_command(*git, *step)
        # pkg-config finds nothing, as on a machine without the command's dependencies.
        self.check_cmake_project(f"-DTINE_URL=file://{self.directory}/origin", PKG_CONFIG_PATH="",
                                 PKG_CONFIG_LIBDIR=str(self.directory))
        self.assertEqual(list((self.directory / "out").rglob("libgc.[as]*")), [])


if __name__ == "__main__":
    unittest.main()
