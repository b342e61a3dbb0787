#include "cli/process/launch/preload_check.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

// The kernel's limits on scripts; see execve(2).
enum { SCRIPT_LINE_BYTES = 256, SCRIPT_NESTING = 4 };

// The linker's name for this executable's own ELF header.
extern const Elf64_Ehdr __ehdr_start;

// The loader ignores LD_PRELOAD's paths when exec raises privileges; see ld.so(8).
static const char *find_privilege_blocker(const char *path) {
  struct stat file;
  struct statvfs mount;
  if (stat(path, &file) != 0 || statvfs(path, &mount) != 0 || (mount.f_flag & ST_NOSUID))
    return nullptr;
  if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1) return nullptr;
  if ((file.st_mode & S_ISUID) && file.st_uid != getuid()) return "is setuid";
  if ((file.st_mode & S_ISGID) && (file.st_mode & S_IXGRP) && file.st_gid != getgid())
    return "is setgid";
  if (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0)
    return "has file capabilities";
  return nullptr;
}

// The path of the program's dynamic loader, inside `elf`, or NULL.
static const char *get_loader_path(Elf *elf) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
    if (segment.p_type != PT_INTERP) continue;
    Elf_Data *text = elf_getdata_rawchunk(elf, segment.p_offset, segment.p_filesz, ELF_T_BYTE);
    return text && text->d_size && memchr(text->d_buf, 0, text->d_size) ? text->d_buf : "";
  }
  return nullptr;
}

static bool table_defines_function(Elf *elf, GElf_Word table_type, const char *name) {
  for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != table_type) continue;
    Elf_Data *symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
      if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
          g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), name) == 0)
        return true;
  }
  return false;
}

static bool defines_function(Elf *elf, const char *name) {
  return table_defines_function(elf, SHT_DYNSYM, name) ||
         table_defines_function(elf, SHT_SYMTAB, name);
}

static const char *find_linkage_blocker(Elf *elf) {
  GElf_Ehdr header;
  GElf_Phdr first_segment;
  if (!gelf_getehdr(elf, &header) || !gelf_getphdr(elf, 0, &first_segment)) return nullptr;
  if (header.e_machine != __ehdr_start.e_machine || gelf_getclass(elf) != ELFCLASS64)
    return "is built for another processor";
  // A program with libtine inside reads the options by itself.
  if (defines_function(elf, "tine_collect")) return nullptr;
  const char *loader = get_loader_path(elf);
  // The loader, run as a command, has no loader either; it alone exports this function.
  if (!loader && table_defines_function(elf, SHT_DYNSYM, "_dl_rtld_di_serinfo")) return nullptr;
  if (!loader) return "is statically linked";
  if (strstr(loader, "ld-musl-")) return "is built for musl, not glibc";
  return defines_function(elf, "GC_malloc") ? "has its own copy of libgc linked in" : nullptr;
}

static char *read_script_interpreter(int file) {
  char line[SCRIPT_LINE_BYTES + 1] = {0};
  if (pread(file, line, SCRIPT_LINE_BYTES, 0) < 0 || !g_str_has_prefix(line, "#!")) return nullptr;
  const char *start = line + 2 + strspn(line + 2, " \t");
  return g_strndup(start, strcspn(start, " \t\n"));
}

char *preload_find_blocker(const char *path) {
  elf_version(EV_CURRENT);
  g_autofree char *program = g_strdup(path);
  for (int depth = 0; depth <= SCRIPT_NESTING; depth++) {
    if (!g_file_test(program, G_FILE_TEST_IS_REGULAR)) break;
    // A setuid program may be unreadable; the calls below then fail, and find nothing.
    int file = open(program, O_RDONLY | O_CLOEXEC);
    char *interpreter = read_script_interpreter(file);
    const char *blocker = interpreter ? nullptr : find_privilege_blocker(program);
    if (!interpreter && !blocker) {
      Elf *elf = elf_begin(file, ELF_C_READ_MMAP, nullptr);
      blocker = find_linkage_blocker(elf);
      elf_end(elf);
    }
    if (file >= 0) close(file);
    if (!interpreter) return blocker ? g_strconcat(program, " ", blocker, nullptr) : nullptr;
    g_free(program);
    program = interpreter;
  }
  return nullptr;
}
