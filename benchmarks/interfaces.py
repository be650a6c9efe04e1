"""Every feature through the command line, the API and HTTP, on small, typical and tenfold shops of three kinds.

Searches have a time limit of 0.1 s, so the figures are the overhead around the search. The options select a part.
"""

import argparse
import contextlib
import functools
import subprocess
import tempfile
import time
from pathlib import Path

import httpx2
import psutil
from common import COMMAND, get_cpu_seconds, print_header, print_row
from factories import write_factory, write_routed_factory
from interface_features import INTERFACES, create_features

# By kind of shop: its writer, and the jobs and machines of each size.
SHOP_KINDS = {
    "one-step": (write_factory, ((30, 3), (300, 8), (3000, 25))),
    "routed": (write_routed_factory, ((15, 6), (150, 12), (1500, 30))),
    "staffed": (functools.partial(write_routed_factory, is_staffed=True), ((15, 6), (150, 12), (1500, 30))),
}
SIZE_NAMES = ("small", "typical", "tenfold")
HTTP_TIMEOUT_SECONDS = 600


@contextlib.contextmanager
def start_server(port):
    """Yield a client and the server's process."""
    command = [*COMMAND, "serve", "--port", str(port), "--folder", "server"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            base_url = f"{server.stdout.readline().split()[1]}api"
            client = httpx2.Client(base_url=base_url, timeout=HTTP_TIMEOUT_SECONDS, trust_env=False)
            client.event_hooks["response"] = [require_success]
            yield client, psutil.Process(server.pid)
        finally:
            server.kill()


def require_success(response):
    assert response.is_success, f"{response.url}: {response.read().decode()}"


def benchmark_kind(kind, client, read_clock, options):
    write_shop, sizes = SHOP_KINDS[kind]
    sizes = [size for size, name in zip(sizes, SIZE_NAMES, strict=True) if name in options.sizes]
    rows = {}  # by feature and interface, the formatted seconds of each size
    for job_count, machine_count in sizes:
        shop_directory = write_shop(Path(f"{kind}-{job_count}"), job_count, machine_count)
        for name, feature in create_features(shop_directory, client).items():
            if options.features and not name.startswith(tuple(options.features)):
                continue
            is_first_size = name not in rows
            cells = rows.setdefault(name, {interface: [] for interface in options.interfaces})
            for interface, cell in cells.items():
                if not (call := feature.get_call(interface)):
                    continue
                if is_first_size and interface != "Command":
                    call()  # imports modules, and compiles or loads kernels
                start_time = read_clock()
                call()
                cell.append(f"{read_clock() - start_time:.2f}")
    size_text = " / ".join(f"{job_count:,}×{machine_count}" for job_count, machine_count in sizes)
    print_header(f"{kind.capitalize()}: seconds for {size_text}", *options.interfaces)
    for name, cells in rows.items():
        if any(cells.values()):
            print_row(name, *map(" / ".join, cells.values()))
    print()


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, choices in (("--kinds", tuple(SHOP_KINDS)), ("--sizes", SIZE_NAMES), ("--interfaces", INTERFACES)):
        parser.add_argument(name, nargs="+", choices=choices, default=choices)
    parser.add_argument("--features", nargs="+", help="prefixes of the names in the first column")
    parser.add_argument("--cpu", action="store_true", help="measure the CPU time of all processes, not wall time")
    parser.add_argument("--port", type=int, default=0, help="of the server; by default any free one")
    return parser.parse_args()


def main():
    options = parse_options()
    with (
        tempfile.TemporaryDirectory() as directory,
        contextlib.chdir(directory),
        start_server(options.port) as (client, server),
    ):

        def read_clock():
            return get_cpu_seconds() + sum(server.cpu_times()[:2]) if options.cpu else time.perf_counter()

        for kind in options.kinds:
            benchmark_kind(kind, client, read_clock, options)


if __name__ == "__main__":
    main()
