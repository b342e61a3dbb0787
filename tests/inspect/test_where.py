"""tine where, against objdump, gdb and the program's own word."""
import os
import platform
import re
import resource
import shutil
import subprocess
import unittest

from support import (IS_ROOT, KERNEL, MIB, UNPRIVILEGED, WORK, Case, build, capture_output,
                     list_children)

THREAD_LOCAL = ["in_tdata", "in_tbss"]
NAMES = ["in_text", "in_rodata", "in_relro", "in_data", "in_bss", "in_custom", *THREAD_LOCAL]


def symbols_by_objdump(path):
    return {name: (int(address, 16), section, int(size, 16)) for address, section, size, name
            in re.findall(r"(?m)^(\w+) .{7} (\S+)\t(\w+) +(\S+)$",
                          capture_output("objdump", "-t", path))}


def addresses_by_gdb(pid, names):
    commands = [word for name in names for word in ("-ex", f'printf "{name}=%p\\n", &{name}')]
    text = capture_output("gdb", "-nx", "-batch", "-readnever", "-p", pid, *commands)
    return dict(re.findall(r"(?m)^(\w+)=(0x\w+)$", text))


class Agreement(Case):
    def check(self, *flags):
        program = build("sections.c", "sections" + "".join(flags), *flags)
        fixture = self.start(program)
        by_objdump = symbols_by_objdump(program)
        by_gdb = addresses_by_gdb(fixture.pid, NAMES[:6] + ["getchar"])
        for name, address in zip(NAMES, fixture.words):
            with self.subTest(name):
                location = self.json("where", fixture.pid, name)
                self.assertEqual((int(location["link_address"], 16), location["section"],
                                  location["symbol_size_bytes"]), by_objdump[name])
                if name in THREAD_LOCAL:
                    known = platform.machine() == "x86_64"
                    self.assertEqual(location["address"], address if known else None)
                    continue
                self.assertEqual((location["address"], by_gdb[name]), (address, address))
                inside = self.json("where", fixture.pid, hex(int(address, 16) + 3))
                self.assertEqual((inside["symbol"], inside["symbol_offset_bytes"]), (name, 3))
                self.assertEqual(inside["section"], location["section"])
        self.assertEqual(self.json("where", fixture.pid, "getchar")["address"], by_gdb["getchar"])
        self.assertEqual(self.json("where", fixture.pid, "in_function")["address"],
                         fixture.words[8])

    def test_position_independent(self):
        self.check("-pie", "-fPIE")

    def test_at_a_fixed_address(self):
        self.check("-no-pie", "-fno-PIE")

    def test_static(self):
        self.check("-static")

    def test_cpp_names_are_as_in_the_source(self):
        (WORK / "names.cc").write_text("namespace app { int cache; int load(int) { return 1; } }")
        fixture = self.start(build("sections.c", "names", WORK / "names.cc"))
        for query, symbol in ("app::cache", "app::cache"), ("_ZN3app4loadEi", "app::load(int)"), \
                ("app::load", "app::load(int)"):
            self.assertEqual(self.json("where", fixture.pid, query)["symbol"], symbol)


class Pages(Case):
    def test_resident_and_shared(self):
        prefork = self.start_process_tree(4, 2, 1, **UNPRIVILEGED)
        self.send_command(prefork, "overwrite 1")
        worker = list_children(prefork.pid)[0]
        block = int(prefork.words[0], 16)
        for address, shared in (hex(block), False), (f"{block + MIB:x}", True), (block + MIB, True):
            location = self.json("where", worker, address, **UNPRIVILEGED)
            self.assertEqual((location["resident"], location["shared"],
                              location["physical_address"]),
                             (True, shared, None))

    def test_an_untouched_page_is_not_resident(self):
        fixture = self.start(build("sections.c", "plain"))
        location = self.json("where", fixture.pid, hex(int(fixture.words[4], 16) + 7 * MIB))
        self.assertEqual((location["symbol"], location["resident"], location["shared"]),
                         ("in_bss", False, None))

    @unittest.skipUnless(KERNEL >= (6, 7), "older kernels do not point out the page of zeros")
    def test_a_page_that_was_only_read_is_not_resident(self):
        fixture = self.start_regions()
        location = self.json("where", fixture.pid, fixture.addresses["only_read"])
        self.assertFalse(location["resident"])

    @unittest.skipUnless(IS_ROOT, "only root sees physical addresses")
    def test_a_shared_page_has_one_physical_address(self):
        prefork = self.start_process_tree(4, 2, 1)
        self.send_command(prefork, "overwrite 1")
        address = hex(int(prefork.words[0], 16) + 0x123)
        parent, writer, reader = (self.json("where", pid, address)["physical_address"]
                                  for pid in [prefork.pid, *list_children(prefork.pid)])
        if parent is None:
            self.skipTest("this root lacks CAP_SYS_ADMIN")
        self.assertEqual((reader, parent[-3:]), (parent, "123"))
        self.assertNotEqual(writer, parent)


class Files(Case):
    def test_a_replaced_binary_keeps_its_own_symbols(self):
        program = shutil.copy(build("sections.c", "plain"), WORK / "replaced")
        fixture = self.start(program, **UNPRIVILEGED)
        os.replace(shutil.copy(shutil.which("true"), WORK / "newer"), program)
        for user in {}, UNPRIVILEGED:
            self.assertEqual(self.json("where", fixture.pid, "in_data", **user)["address"],
                             fixture.words[3])

    def test_a_replaced_library_is_unavailable_and_never_wrong(self):
        library = build("sections.c", "libreplaced.so", "-shared", "-fPIC")
        capture_output("cc", library, "-o", WORK / "shell")
        fixture = self.start(WORK / "shell", **UNPRIVILEGED)
        os.replace(build("sections.c", "libnewer.so", "-shared", "-fPIC", "-O2"), library)
        location = self.json("where", fixture.pid, fixture.words[3], **UNPRIVILEGED)
        self.assertEqual((location["symbol"], location["symbols"]), (None, "unavailable"))

    def test_a_stripped_binary_has_symbols_only_from_its_own_debug_file(self):
        for name, flag in ("by_id", "-Wl,--build-id"), ("by_checksum", "-Wl,--build-id=none"):
            program, debug = build("sections.c", name, flag), WORK / f"{name}.debug"
            capture_output("objcopy", "--only-keep-debug", program, debug)
            capture_output("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
            fixture = self.start(program)
            location = self.json("where", fixture.pid, "in_data")
            self.assertEqual(location["address"], fixture.words[3])
            shutil.copy(build("sections.c", "other", "-O2"), debug)
            self.assertRegex(self.text("where", fixture.pid, fixture.words[3]),
                             r"Symbol +unavailable\nSection +\.data")
            self.assert_fails(["where", fixture.pid, "in_data"], "unavailable.*stripped")

    def test_more_libraries_than_the_soft_limit_of_open_files(self):
        (WORK / "one.c").write_text("int in_each_library = 1;")
        library = build(WORK / "one.c", "one.so", "-shared")
        copies = [shutil.copy(library, WORK / f"copy{number}.so") for number in range(40)]
        process = self.start("sh", "-c", "echo ready; read line",
                             env={"LD_PRELOAD": ":".join(map(str, copies))})
        hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        found = self.json(
            "where", process.pid, "in_each_library",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, hard_limit)))
        self.assertEqual(1 + len(found["others"]), len(copies))

    def test_a_process_in_a_container(self):
        unshare = ["unshare", "--map-root-user", "--mount"]
        if subprocess.run([*unshare, "true"], **UNPRIVILEGED).returncode != 0:
            self.skipTest("user namespaces are not allowed")
        # Outside, the library's path leads to another file.
        inner = build("sections.c", "libinner.so", "-shared", "-fPIC")
        outer = build("sections.c", "libouter.so", "-shared", "-fPIC", "-O2")
        capture_output("cc", outer, "-o", WORK / "contained")
        fixture = self.start(*unshare, "sh", "-c",
                             f"mount --bind {inner} {outer} && exec {WORK}/contained",
                             **UNPRIVILEGED)
        for user in {}, UNPRIVILEGED:
            self.assertEqual(self.json("where", fixture.pid, "in_text", **user)["address"],
                             fixture.words[0])
