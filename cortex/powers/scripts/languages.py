"""Tells which files are programs, and in what. It is quick to import."""

import re

_READ = {
    **dict.fromkeys(("py", "pyw", "python", "uv"), "python"),
    **dict.fromkeys(("sh", "bash", "zsh", "dash", "command"), "bash"),
    **dict.fromkeys(("js", "mjs", "cjs", "jsx", "node"), "javascript"),
    **dict.fromkeys(("ts", "mts", "cts", "bun", "deno"), "typescript"),
    "tsx": "tsx",
}
READABLE = frozenset(_READ.values())
COMPILED = "compiled"
INSTALL_SCRIPTS = "npm"
"""The commands in a `package.json` that run when it is installed."""
_INTERPRETED = {
    **dict.fromkeys(("ps1", "psm1", "pwsh"), "PowerShell"),
    **dict.fromkeys(("bat", "cmd"), "Windows batch"),
    **dict.fromkeys(("applescript", "scpt"), "AppleScript"),
    "rb": "Ruby",
    "pl": "Perl",
    "php": "PHP",
    "lua": "Lua",
    "fish": "fish",
    "r": "R",
    "vbs": "VBScript",
    "nu": "Nushell",
    "csx": "C#",
    "fsx": "F#",
    "kts": "Kotlin",
    "ipynb": "a notebook",
    **dict.fromkeys(("exe", "dll", "so", "dylib", "jar", "class", "pyc", "wasm", "whl"), COMPILED),
}
# Outside a folder of scripts, such a file is an example to read.
_BUILT = {"go": "Go", "cs": "C#", "rs": "Rust", "java": "Java", "swift": "Swift", "c": "C"}
_TASKS = {"makefile": "a Makefile", "justfile": "a justfile"}
_INSTALLING = re.compile(rb'"(?:(?:pre|post)?install|prepare)"\s*:\s*"')
_MAGIC = (b"\x7fELF", b"MZ\x90", b"\0asm", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#! ?\S*/(?:env +(?:-\S+ +)*)?([A-Za-z]+)")


def language_of(path: str, data: bytes) -> str | None:
    """A grammar's name, another language's, or `COMPILED`. None if the file is no program."""
    *folders, name = path.lower().split("/")
    suffix = name.rpartition(".")[2] if "." in name else ""
    if data.startswith(_MAGIC):
        return COMPILED
    if name in _TASKS:
        return _TASKS[name]
    if name == "package.json":
        return INSTALL_SCRIPTS if _INSTALLING.search(data) else None
    if shebang := _SHEBANG.match(data):
        runner = shebang[1].decode()
        if runner not in _READ and suffix not in _READ:
            return _INTERPRETED.get(runner) or _INTERPRETED.get(suffix) or runner
        # `node` and `npx` may be given TypeScript.
        is_exact = _READ.get(runner) in ("python", "bash")
        return _READ[runner if is_exact or suffix not in _READ else suffix]
    built = _BUILT.get(suffix) if {"scripts", "bin", "hooks"}.intersection(folders) else None
    return _READ.get(suffix) or _INTERPRETED.get(suffix) or built


def language_if_run(path: str, data: bytes) -> str | None:
    """For a file that a command runs or a program imports: a program even if it does not say so."""
    unnamed = None if path.endswith((".json", ".md")) else "a script that names no language"
    return language_of(path, data) or unnamed
