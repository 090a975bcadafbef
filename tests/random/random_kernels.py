"""Checks random kernels against the host's compiler. docs/testing.md describes the settings.

With no argument it builds and runs kernels. `--pack ARCHIVE` only builds them, and `--unpack
ARCHIVE` runs those, on a machine that needs no compiler.
"""

import argparse
import json
import os
import platform
import shlex
import shutil
import sys
import tarfile
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Sequence

from batches import (
    HERE,
    Failure,
    backends_of,
    build_host,
    build_kernels,
    build_model,
    run,
    running_backend,
)
from cases import Case
from families import family_of, generate, name_of

BATCH_SIZE = 100
MOST_JOBS = 8  # each takes a context on the GPU


def setting(name: str, default: str) -> str:
    return os.environ.get(f"RANDOM_{name}") or default


def cpu_targets() -> list[str]:
    """The last is the best that this machine runs."""
    if platform.machine() != "x86_64":
        return ["cpu"]
    flags = Path("/proc/cpuinfo").read_text().split()
    needs = {"x86-64": "sse2", "x86-64-v3": "avx2", "x86-64-v4": "avx512vl"}
    return [target for target, flag in needs.items() if flag in flags]


def gpu_targets() -> list[str]:
    """make sets each of these variables, and leaves it empty if the tool is missing."""
    amd = [] if os.environ.get("LLD") == "" else ["gfx90a", "gfx1100", "gfx942"]
    # LLVM can write PTX that is not valid, and only a cubin's target shows that.
    return (["sm_80", "sm_90"] if os.environ.get("PTXAS") else ["compute_70"]) + amd


def in_parallel(work: Callable[[int], list[Failure]], count: int) -> list[Failure]:
    with ThreadPoolExecutor(min(MOST_JOBS, len(os.sched_getaffinity(0)))) as pool:
        return [
            failure for failures in pool.map(work, range(count)) for failure in failures
        ]


def report(
    seed: str, names: Sequence[str], failures: Sequence[Failure], command: str
) -> int:
    for failure in failures:
        print(f"seed {seed}, {failure.target}: {failure.name} {failure.reason}")
        if not failure.is_skip:
            print("  alone:", command.format(name=failure.name, target=failure.target))
    failed = {failure.name for failure in failures if not failure.is_skip}
    skipped = {failure.name for failure in failures} - failed
    bad, totals = Counter(map(family_of, failed)), Counter(map(family_of, names))
    print(
        f"seed {seed}, failures:",
        ", ".join(f"{f} {bad[f]} of {n}" for f, n in totals.items()),
    )
    passed = len(names) - len(failed) - len(skipped)
    print(f"{passed} passed, {len(failed)} failed, {len(skipped)} skipped")
    return int(bool(failed) or not passed)


def rebuild_command(seed: str) -> str:
    """It is run in the build folder."""
    quoted = shlex.quote(seed), shlex.quote(str(HERE / "run"))
    seed, script = (text.replace("{", "{{").replace("}", "}}") for text in quoted)
    return f"RANDOM_SEED={seed} RANDOM_ONLY={{name}} RANDOM_TARGETS={{target}} RANDOM_KEEP=kept {script}"


def is_wanted(name: str) -> bool:
    wanted = setting("ONLY", "").split()
    return not wanted or name in wanted or family_of(name) in wanted


def generate_batches(seed: str, default_count: int) -> list[list[Case]]:
    named = [
        int(word.split("_")[-1]) for word in setting("ONLY", "").split() if "_" in word
    ]
    numbers = sorted({*range(int(setting("COUNT", str(default_count)))), *named})
    cases = [generate(seed, number) for number in numbers if is_wanted(name_of(number))]
    if not cases:
        sys.exit("The settings choose no kernel.")
    return [cases[k : k + BATCH_SIZE] for k in range(0, len(cases), BATCH_SIZE)]


def check(top: Path, seed: str) -> int:
    batches = generate_batches(seed, 240)
    targets = setting("TARGETS", "").split()
    if not targets or not os.environ.get("CHPL_GPU"):
        os.environ["CHPL_GPU"] = "cpu"
    backend = running_backend()
    for target in targets or cpu_targets() + gpu_targets():
        print(f"{target}: {'run' if backend in backends_of(target) else 'only built'}")
    build_model(top)

    def work(number: int) -> list[Failure]:
        cases, folder = batches[number], top / str(number)
        folder.mkdir(exist_ok=True)
        build_host(folder, cases)
        failures = []
        gpus = gpu_targets()[
            number % len(gpu_targets()) :: len(batches)
        ]  # the batches take turns
        fibers, *split = cpu_targets()
        cpus = (
            [fibers, *split[number % len(split) :: len(batches)]] if split else [fibers]
        )
        for target in targets or cpus + gpus:
            unbuilt = build_kernels(folder, cases, target)
            failures += unbuilt
            if backend in backends_of(target):
                lost = {failure.name for failure in unbuilt}
                failures += run(
                    folder, [c.name for c in cases if c.name not in lost], target
                )
        return failures

    failures = in_parallel(work, len(batches))
    return report(
        seed,
        [case.name for cases in batches for case in cases],
        failures,
        rebuild_command(seed),
    )


def pack(top: Path, seed: str, archive: Path) -> int:
    batches = generate_batches(seed, 5000)
    cpu = cpu_targets()[:2][-1]  # the machine that unpacks may lack AVX-512
    target = setting("TARGETS", f"{cpu} compute_70").replace(" ", ",")
    build_model(top)

    def work(number: int) -> list[Failure]:
        folder = top / str(number)
        folder.mkdir(exist_ok=True)
        build_host(folder, batches[number])
        return build_kernels(folder, batches[number], target)

    names = [[case.name for case in cases] for cases in batches]
    if failures := in_parallel(work, len(batches)):
        return report(seed, sum(names, []), failures, rebuild_command(seed))
    (top / "index.json").write_text(
        json.dumps({"seed": seed, "target": target, "names": names})
    )
    with tarfile.open(archive, "w:xz") as tar:
        for path in [
            top / "index.json",
            *sorted(top.glob("*/*.so"), key=lambda path: path.name),
        ]:
            tar.add(path, path.relative_to(top))
    return 0


def unpack(top: Path, archive: Path) -> int:
    shutil.unpack_archive(archive, top)
    index = json.loads((top / "index.json").read_text())
    backend = running_backend()
    if backend not in backends_of(index["target"]):
        print(
            f"SKIP: the kernels are for {index['target']}, and the back end is {backend}"
        )
        return 77
    print(f"The kernels run on {backend}.")
    names = [list(filter(is_wanted, batch)) for batch in index["names"]]
    failures = in_parallel(
        lambda k: run(top / str(k), names[k], index["target"]), len(names)
    )
    return report(
        index["seed"], sum(names, []), failures, "RANDOM_ONLY={name} ./run-tests random"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pack", type=Path, metavar="ARCHIVE")
    parser.add_argument("--unpack", type=Path, metavar="ARCHIVE")
    options = parser.parse_args()
    seed = setting("SEED", "1")
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(setting("KEEP", scratch)).resolve()
        top.mkdir(parents=True, exist_ok=True)
        if options.pack:
            return pack(top, seed, options.pack)
        return unpack(top, options.unpack) if options.unpack else check(top, seed)


if __name__ == "__main__":
    sys.exit(main())
