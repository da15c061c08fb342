"""A board's image, running in an emulator of its chip with the UART on a pseudo-terminal."""

import json
import os
import re
import select
import subprocess
from pathlib import Path

import chip_emulators

HERE = Path(__file__).parent
PATIENCE_S = 60
# Renode's description, the address of flash, and the KB of flash and RAM
RENODE_CHIPS = {
    "nrf52840_dk": ("nrf52.repl", 0, 1024, 256),
    "nrf52_dk": ("nrf52.repl", 0, 512, 64),
    "nrf52833_dk": ("nrf52.repl", 0, 512, 128),
    "genericSTM32F103RE": ("stm32f103.repl", 0x08000000, 512, 64),
}


class Emulator:
    port: str

    def __init__(self, command, folder):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        # Renode keeps its settings and history under these.
        home = {name: str(folder) for name in ("HOME", "XDG_CONFIG_HOME", "TMPDIR")}
        self.process = subprocess.Popen(command, bufsize=0, env=os.environ | home, **pipes)
        self.unread = ""

    def expect(self, pattern):
        while not (found := re.search(pattern, self.unread, re.DOTALL)):
            ready, _, _ = select.select([self.process.stdout], [], [], PATIENCE_S)
            more = self.process.stdout.read(65536) if ready else b""
            assert more, f"the emulator stopped before {pattern!r}:\n{self.unread}"
            self.unread += more.decode(errors="replace")
        self.unread = self.unread[found.end() :]
        return found

    def tell(self, line):
        self.process.stdin.write(f"{line}\n".encode())

    def close(self):
        with self.process:
            self.process.kill()

    def word(self, address):
        return int.from_bytes(self.read(address, 4), "little")


class Qemu(Emulator):
    def __init__(self, image, folder):
        command = chip_emulators.qemu()
        assert command, "no QEMU with the STM32L475: run tools/chip_emulators.py"
        machine = ["-machine", chip_emulators.L475_MACHINE, "-kernel", image]
        machine += ["-nodefaults", "-display", "none", "-audio", "none"]
        # Without it, QEMU does not look for the UART's next byte when the processor goes to sleep.
        machine += ["-icount", "shift=4"]
        super().__init__([command, *machine, "-serial", "pty", "-qmp", "stdio"], folder)
        self.tell(json.dumps({"execute": "qmp_capabilities"}))
        self.tell(json.dumps({"execute": "query-chardev"}))
        self.port = self.expect(r'"pty:(/[^"]+)"')[1]

    def ask(self, line):
        request = {"command-line": line}
        self.tell(json.dumps({"execute": "human-monitor-command", "arguments": request}))
        return self.expect(r'\{"return": "(.*?)"\}\r?\n')[1]

    def read(self, address, count):
        words = re.findall(r"0x(\w{8})", self.ask(f"xp /{count // 4}wx {address}"))
        return b"".join(int(word, 16).to_bytes(4, "little") for word in words)


class Renode(Emulator):
    """It is slow to start, so one serves for many boots."""

    def __init__(self, folder):
        command = chip_emulators.renode()
        assert command, "no Renode: run tools/chip_emulators.py"
        # Its threads hand over each byte. Told of a second core, they spin while they wait for it.
        one_core = ["env", "DOTNET_PROCESSOR_COUNT=1"]
        super().__init__([*one_core, *command, "--console", "--disable-gui", "--plain"], folder)
        self.folder, self.boots = folder, 0

    def run(self, *commands):
        """What they print."""
        self.tell("\n".join([*commands, 'python "print 6 * 7070"']))
        printed = self.expect(r"(.*?)42420")[1]
        assert not re.search("error|no such", printed, re.IGNORECASE), printed
        return printed

    def boot(self, image, board, *before_start, start=True):
        description, flash_at, flash_kb, ram_kb = RENODE_CHIPS[board]
        self.boots += 1
        self.port = str(self.folder / f"uart{self.boots}")
        memories = [("flash", flash_at, flash_kb), ("ram", 0x20000000, ram_kb)]
        self.run(
            "Clear",
            "logLevel 3",
            "mach create",
            f'machine LoadPlatformDescription "{HERE / description}"',
            *(
                f'machine LoadPlatformDescriptionFromString "{name}: Memory.MappedMemory '
                f'@ sysbus {at} {{ size: {kb * 1024} }}"'
                for name, at, kb in memories
            ),
            f'emulation CreateUartPtyTerminal "terminal" "{self.port}"',
            "connector Connect uart terminal",
            f'sysbus LoadELF "{image}"',
            f"cpu VectorTableOffset {flash_at}",
            *before_start,
            *["start"] * start,
        )

    def read(self, address, count):
        listed = self.run(f"sysbus ReadBytes {address} {count}").rpartition("[")[2]
        return bytes(int(byte, 16) for byte in re.findall(r"0x(\w\w)\b", listed))

    def word(self, address):
        return int(re.search(r"0x(\w{8})", self.run(f"sysbus ReadDoubleWord {address}"))[1], 16)

    def write(self, address, data):
        (self.folder / "bytes").write_bytes(data)
        self.run(f'sysbus LoadBinary "{self.folder / "bytes"}" {address}')
