"""CHPL_GPU_PROFILE and CHPL_GPU_TRACE, on the back end that the environment picks.

Times are only compared with how long a kernel was told to take at least, and with each other.
"""

import os
import random
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections import Counter
from pathlib import Path

import trace_format

PROGRAM = Path(os.environ.get("top_builddir", ".")).resolve() / "tests/profile/program"
RANK_VARIABLES = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID", "SLURM_PROCID"]
MIB = 1 << 20
LINGER_US = 19000  # 20 ms, less what a device's clock may be off by
MICROSECONDS = {"ns": 1e-3, "us": 1, "ms": 1e3, "s": 1e6}
FIGURE = r"(?:[\d.]+ [\w/]+|-)"
ROW = re.compile(
    rf" *(?P<time>{FIGURE}) +[\d.]+% +(?P<count>\d+) +{FIGURE} +{FIGURE}"
    rf"(?: +(?P<bytes>{FIGURE}) +(?P<rate>{FIGURE}))? +(?P<device>\d+|host)  "
    r"(?P<name>.+?)  +(?:main\.chpl:(?P<line>\d+))"
)
# What `mixed` asks for: each line's name, count and bytes.
MIXED = {
    0: ("count_up", 1, None),
    2: ("fill", 1, 4),
    3: ("device to host", 1, 4),
    10: ("count_up", 7, None),
    11: ("count_up", 3, None),
    12: ("linger", 1, None),
    13: ("count_up", 1, None),
    20: ("host to device", 4, MIB),
    21: ("device to device", 1, MIB),
    22: ("device to host", 1, MIB),
    23: ("host to host", 1, MIB),
    24: ("device to host", 200, 8),
    25: ("device to device", 1, 2048),
    26: ("fill", 1, 4096),
    30: ("sort", 1, 4096),
    31: ("reduce", 1, 4096),
}


def microseconds(figure):
    number, unit = figure.split()
    return float(number) * MICROSECONDS[unit]


def line_of(event):
    return int(event["args"]["source"].rpartition(":")[2] or -1)


def work_in(events, line=None):
    work = [e for e in events if e.get("cat") in ("kernel", "algorithm", "copy", "fill")]
    return [e for e in work if line in (None, line_of(e))]


def end_of(event):
    return event["ts"] + event["dur"]


class Watching(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def options(self, **settings):
        environment = {k: v for k, v in os.environ.items() if k not in RANK_VARIABLES}
        environment |= {"CHPL_GPU_PROFILE": "on", "CHPL_GPU_TRACE": "run.json"}
        environment |= {"CHPL_GPU_NO_CPU_MODE_WARNING": "1", "LC_ALL": "C"} | settings
        return {"env": environment, "cwd": self.folder}

    def run_program(self, name, status=0, before=None, **settings):
        outcome = subprocess.run(
            [PROGRAM, name],
            capture_output=True,
            timeout=120,
            preexec_fn=before,
            **self.options(**settings),
        )
        self.out, self.err = outcome.stdout, outcome.stderr.decode(errors="replace")
        self.assertEqual(outcome.returncode, status, self.err)

    def events(self, name="run.json"):
        return trace_format.read((self.folder / name).read_bytes())

    def rows(self):
        return [row for row in map(ROW.fullmatch, self.err.splitlines()) if row]

    def row(self, line):
        (row,) = [row for row in self.rows() if row["line"] == str(line)]
        return row

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_nothing_is_printed_or_written_unless_asked_for(self):
        self.run_program("mixed", CHPL_GPU_PROFILE="", CHPL_GPU_TRACE=" None ")
        self.assertEqual((self.err, self.files()), ("", []))

    def test_each_works_without_the_other(self):
        self.run_program("mixed", CHPL_GPU_PROFILE=" ON\r", CHPL_GPU_TRACE="")
        self.assertEqual((len(self.rows()), self.files()), (len(MIXED), []))
        self.run_program("mixed", CHPL_GPU_PROFILE="off", CHPL_GPU_TRACE="On")
        self.assertEqual(self.err, "")
        self.assertTrue(work_in(self.events("chpl-gpu-trace.json")))

    def check_mixed_table(self):
        found = {int(row["line"]): (row["name"], int(row["count"])) for row in self.rows()}
        self.assertEqual(found, {line: work[:2] for line, work in MIXED.items()})
        self.assertEqual((self.row(20)["bytes"], self.row(23)["device"]), ("4.00 MiB", "host"))
        self.assertGreater(microseconds(self.row(12)["time"]), LINGER_US)
        notes = re.findall(r"^main\.chpl:(\d+): note: (\d+) tiny copies", self.err, re.MULTILINE)
        self.assertEqual(notes, [("24", "200")])

    def check_mixed_trace(self, run_us):
        events = self.events()
        found = Counter((line_of(e), e["name"], e["args"].get("bytes")) for e in work_in(events))
        self.assertEqual(found, {(line, w[0], w[2]): w[1] for line, w in MIXED.items()})
        for event in work_in(events):
            track = "task 1" if line_of(event) == 23 else "stream 1"
            self.assertEqual(event["track"], track)
        (lingering,), (following,) = work_in(events, 12), work_in(events, 13)
        self.assertGreater(lingering["dur"], LINGER_US)
        self.assertGreaterEqual(following["ts"], end_of(lingering))
        self.assertLess(max(end_of(event) for event in work_in(events)), run_us)
        self.assertAlmostEqual(microseconds(self.row(12)["time"]) / float(lingering["dur"]), 1, 1)

        calls = [e for e in events if e.get("cat") == "call"]
        on_device = [e for e in work_in(events) if e["group"].startswith("device 0: ")]
        self.assertEqual([line_of(e) for e in calls], [line_of(e) for e in on_device])
        for call, work in zip(calls, on_device):
            self.assertLessEqual(call["ts"], work["ts"])
        self.assertTrue([e for e in events if e.get("cat") == "wait" and e["track"] == "task 1"])
        self.assertEqual([line_of(e) for e in events if e["name"] == "error"], [40, 41])
        in_use = [e["args"]["in use"] for e in events if e["name"] == "memory"]
        self.assertEqual(in_use[:3] + in_use[-2:], [4, 4 + MIB, 4 + 2 * MIB, 4 + MIB, 4])

    def test_every_kind_of_work_has_its_line_count_and_bytes(self):
        for sync, check in [("on", "off"), ("off", "off"), ("off", "on")]:
            with self.subTest(sync=sync, check=check):
                began = time.monotonic()
                self.run_program("mixed", CHPL_GPU_SYNC=sync, CHPL_GPU_CHECK=check)
                run_us = 1e6 * (time.monotonic() - began)
                self.check_mixed_table()
                self.check_mixed_trace(run_us)

    def test_a_recording_counts_at_each_replay_and_is_not_waste(self):
        self.run_program("recorded")
        self.assertEqual((self.row(10)["count"], self.row(11)["count"]), ("300", "150"))
        self.assertEqual(len(work_in(self.events(), 11)), 150)
        self.assertNotIn("note:", self.err)

    def test_each_task_and_stream_has_a_track(self):
        self.run_program("tasks", CHPL_GPU="cpu", CHPL_RT_NUM_GPUS_PER_LOCALE="2")
        events = self.events()
        calls = Counter(e["track"] for e in events if e.get("cat") == "call" and line_of(e) == 10)
        self.assertEqual(list(calls.values()), [50] * 4)
        groups = Counter(event["group"][:8] for event in work_in(events, 10))
        self.assertEqual(groups, {"device 0": 100, "device 1": 100})
        rows = {(row["device"], row["count"]) for row in self.rows() if row["line"] == "10"}
        self.assertEqual(rows, {("0", "100"), ("1", "100")})

    def test_tasks_that_share_a_stream_do_not_overlap_on_it(self):
        self.run_program("tasks_on_one_stream", CHPL_RT_NUM_GPUS_PER_LOCALE="1")
        work = work_in(self.events())
        self.assertEqual(Counter(event["track"] for event in work), {"stream 1": 401})
        for earlier, later in zip(work, work[1:]):
            self.assertLessEqual(end_of(earlier), later["ts"])

    def test_work_lies_where_the_device_ran_it_and_not_where_it_was_queued(self):
        self.run_program("streams")
        (lingering,), (following,) = work_in(self.events(), 10), work_in(self.events(), 11)
        self.assertNotEqual(lingering["track"], following["track"])
        self.assertGreater(following["ts"], lingering["ts"] + LINGER_US)

    def test_an_error_exit_leaves_all_that_went_before(self):
        for program, status in [("halt", 1), ("halt_without_exit_handlers", 3)]:
            with self.subTest(program):
                self.run_program(program, status)
                events = self.events()
                self.assertEqual([line_of(e) for e in work_in(events)], [2] + [10] * 5 + [11])
                (error,) = [event for event in events if event["name"] == "error"]
                self.assertEqual(error["args"]["message"], 'gave "up" at 5')
                self.assertEqual(len(self.rows()), 3 if status == 1 else 0)

    def test_a_mistake_that_checked_mode_finds_at_exit_leaves_the_profile(self):
        self.run_program("read_too_early", 1, CHPL_GPU="cpu", CHPL_GPU_CHECK="on")
        self.assertEqual(self.row(10)["count"], "2")

    def test_a_killed_program_leaves_a_whole_file(self):
        self.run_program("killed", -signal.SIGKILL)
        self.assertGreater(len(work_in(self.events(), 10)), 1000)

    def test_work_that_nobody_waited_for_is_timed_at_exit(self):
        self.run_program("unawaited")
        self.assertGreater(microseconds(self.row(10)["time"]), LINGER_US)
        self.assertEqual(len(work_in(self.events(), 10)), 1)

    def test_work_before_a_kernel_that_never_ends_is_timed_at_exit(self):
        self.run_program("stuck", CHPL_GPU="cpu")
        self.assertEqual([line_of(e) for e in work_in(self.events())], [2, 10] + [11] * 5)
        self.assertEqual(self.row(12)["time"], "-")

    def test_an_exit_handlers_work_is_timed(self):
        self.run_program("cleaned_up_at_exit")
        self.assertEqual(len(work_in(self.events(), 3)), 1)

    def test_init_in_a_late_exit_handler_leaves_the_trace_alone(self):
        self.run_program("restarted_after_the_report", CHPL_GPU="cpu")
        self.assertEqual(len(work_in(self.events(), 10)), 3)

    def test_finalize_times_the_work_of_other_tasks(self):
        self.run_program("finalized_by_another_task")
        self.assertEqual(len(work_in(self.events(), 11)), 300)

    def test_exit_while_other_tasks_work(self):
        self.run_program("exit_while_others_work", CHPL_GPU="cpu")
        self.assertGreaterEqual(int(self.row(10)["count"]), 200)
        self.assertGreaterEqual(len(work_in(self.events(), 10)), 200)

    def test_tasks_that_fail_together_leave_one_profile_and_a_whole_trace(self):
        self.run_program("fail_together", 1)
        self.assertEqual((self.row(10)["count"], len(work_in(self.events(), 10))), ("3", 3))

    def test_a_task_that_fails_during_the_exit_leaves_one_profile_and_a_whole_trace(self):
        self.run_program("fail_during_exit", 1, CHPL_GPU="cpu")
        self.assertEqual((self.row(10)["count"], len(work_in(self.events(), 10))), ("3", 3))

    def test_an_adopted_stream_is_left_alone_at_exit(self):
        if os.environ.get("CHPL_GPU") != "nvidia":
            self.skipTest("only CUDA's events outlive their stream, so it needs CHPL_GPU=nvidia")
        self.run_program("adopted_stream_is_gone")
        self.assertEqual(len(work_in(self.events(), 10)), 3)

    def test_work_that_checked_mode_holds_back_is_not_charged_for_that(self):
        self.run_program("slow_to_wait", CHPL_GPU="cpu", CHPL_GPU_CHECK="on")
        (held,), (following,) = work_in(self.events(), 11), work_in(self.events(), 3)
        (queued,) = [e for e in self.events() if e.get("cat") == "call" and line_of(e) == 11]
        self.assertLess(held["dur"], end_of(following) - queued["ts"] - 9 * LINGER_US)

    def test_a_strided_copy_between_devices_is_timed_where_it_ends(self):
        self.run_program("strided_between_devices", CHPL_GPU="cpu", CHPL_RT_NUM_GPUS_PER_LOCALE="2")
        self.assertEqual(self.row(10)["device"], "1")

    def test_both_go_on_after_finalize_and_init(self):
        self.run_program("restarted")
        self.assertEqual((self.row(10)["count"], len(work_in(self.events(), 10))), ("12", 12))

    def test_a_forked_child_leaves_them_to_its_parent(self):
        self.run_program("forked", CHPL_GPU="cpu", ASAN_OPTIONS="detect_leaks=0")
        self.assertEqual((self.row(10)["count"], len(work_in(self.events(), 10))), ("6", 6))

    def test_a_program_that_does_nothing_says_so_and_replaces_an_old_trace(self):
        (self.folder / "run.json").write_text("x" * 100000)
        self.run_program("idle", CHPL_GPU="cpu")
        self.assertEqual(self.err, "chpl-gpu: profile\nno kernel or copy to report\n")
        self.assertEqual(self.events(), [])

    def test_each_rank_has_its_own_file(self):
        pids = set()
        for rank, variable in enumerate(RANK_VARIABLES):
            self.run_program("restarted", CHPL_GPU="cpu", **{variable: str(rank)})
            self.assertIn(f"profile of rank {rank}\n", self.err)
            events = self.events(f"run.{rank}.json")
            self.assertTrue(all(event["group"].startswith(f"rank {rank} ") for event in events))
            pids |= {event["pid"] for event in events}
        self.assertEqual((len(self.files()), len(pids)), (5, 10))

    def test_a_transport_gives_the_rank_where_no_launcher_does(self):
        (self.folder / "a.b").mkdir()
        self.run_program("second_node", CHPL_GPU="cpu", CHPL_GPU_TRACE="a.b/run")
        (put,) = work_in(self.events("a.b/run.1"), 10)
        self.assertEqual((put["name"], put["args"]["bytes"], self.row(10)["name"]), ("put", 4, "put"))

    def test_a_second_process_does_not_spoil_the_file_of_the_first(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        options = self.options(CHPL_GPU="cpu", CHPL_GPU_PROFILE="off")
        with subprocess.Popen([PROGRAM, "held"], **pipes, **options) as first:
            first.stdout.readline()
            self.run_program("restarted", CHPL_GPU="cpu")
        other = re.search(r"this one writes (run\.\d+\.json)", self.err)[1]
        self.assertEqual([len(work_in(self.events(f), 10)) for f in ("run.json", other)], [3, 12])

    def test_the_trace_can_go_down_a_pipe(self):
        self.run_program("restarted", CHPL_GPU="cpu", CHPL_GPU_TRACE="/dev/stdout")
        self.assertEqual(len(work_in(trace_format.read(self.out), 10)), 12)

    def test_a_pipe_that_loses_its_reader_ends_the_trace_and_not_the_program(self):
        reader, writer = os.pipe()
        options = self.options(CHPL_GPU="cpu", CHPL_GPU_TRACE=f"/dev/fd/{writer}")
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "pass_fds": [writer]}
        with subprocess.Popen([PROGRAM, "long_run"], **pipes, **options) as program:
            os.close(writer)
            os.read(reader, 1)
            os.close(reader)
            self.assertIn(b"warning: the trace ends here", program.stderr.read())
        self.assertEqual(program.returncode, 0)

    def test_standard_output_that_is_a_file_keeps_its_text(self):
        (self.folder / "log").write_bytes(b"earlier\n")
        options = self.options(CHPL_GPU="cpu", CHPL_GPU_PROFILE="", CHPL_GPU_TRACE="/dev/stdout")
        with open(self.folder / "log", "ab") as log:
            subprocess.run([PROGRAM, "restarted"], stdout=log, timeout=120, check=True, **options)
        earlier, _, trace = (self.folder / "log").read_bytes().partition(b"\n")
        self.assertEqual((earlier, len(work_in(trace_format.read(trace), 10))), (b"earlier", 12))

    def test_a_file_that_cannot_be_written_is_an_error_at_init(self):
        for path, reason in [("no/run.json", "No such"), (".", "directory"), ("/dev/full", "space")]:
            self.run_program("idle", 1, CHPL_GPU="cpu", CHPL_GPU_TRACE=path)
            self.assertRegex(self.err, f"error: CHPL_GPU_TRACE names '{path}'.*{reason}")

    def test_a_full_disk_ends_the_trace_and_not_the_program(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (8 * MIB, 8 * MIB))

        self.run_program("long_run", before=limit_files, CHPL_GPU="cpu")
        self.assertEqual(self.err.count("warning: the trace ends here"), 1)
        self.assertEqual(self.row(10)["count"], "48000")
        self.assertTrue(self.events())

    def test_memory_stays_bounded_when_a_program_never_waits(self):
        if os.environ.get("SANITIZERS"):
            self.skipTest("a sanitizer's allocator hides the heap's size")
        if "tests/doubles/" in os.environ.get("LD_LIBRARY_PATH", ""):
            self.skipTest("a driver double's own queue grows without limit")
        for check in ("off", "on"):
            self.run_program("long_run", CHPL_GPU_TRACE="/dev/null", CHPL_GPU_CHECK=check)
            sizes = [int(size) for size in self.out.split()]
            self.assertLess(max(sizes) - sizes[0], 3 * MIB)
            self.assertEqual(self.row(10)["count"], "48000")

    def test_names_stay_text(self):
        pieces = [bytes([byte]) for byte in range(1, 256)] + ["é€😀".encode(), b"%s%n", b'"}]}'] * 40
        draw = random.Random(8)
        for length in (1, 10, 100, 20000):
            name = b"".join(draw.choices(pieces, k=length))
            self.run_program("halt", 1, CHPL_GPU="cpu", SOURCE=os.fsdecode(name))
            found = work_in(self.events(), 10)[0]["args"]["source"]
            expected = re.sub("[\udc80-\udcff]", "\ufffd", name.decode(errors="surrogateescape"))
            self.assertEqual(found, expected + ":10")

    def test_numbers_keep_their_point_in_a_locale_with_commas(self):
        made = subprocess.run(
            ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.folder / "de"], capture_output=True
        )
        if made.returncode:
            self.skipTest("localedef cannot make a German locale (package locales)")
        self.run_program("restarted", CHPL_GPU="cpu", LOCPATH=str(self.folder), LC_ALL="de")
        self.assertRegex(self.err, r"\d,\d%")
        self.assertEqual(len(work_in(self.events(), 10)), 12)

    def test_the_format_check_refuses_broken_traces(self):
        self.run_program("restarted", CHPL_GPU="cpu")
        good = (self.folder / "run.json").read_bytes()
        overlap = b',{"ph":"X","pid":1,"tid":1,"ts":%d,"dur":2,"cat":"","name":"","args":{}}'
        for bad in [
            good[:-3],
            good.replace(b'"dur":', b'"dur":-1'),
            good.replace(b"thread_name", b"process_name"),
            good[:-3] + overlap % 10**9 + overlap % (10**9 + 1) + good[-3:],
        ]:
            self.assertRaises((AssertionError, ValueError), trace_format.read, bad)


if __name__ == "__main__":
    result = unittest.main(exit=False).result
    for test, reason in result.skipped:
        print(f"SKIP: {test.id()}: {reason}")
    failed = len({test.id().split()[0] for test, _ in result.failures + result.errors})
    skipped = len(result.skipped)
    print(f"{result.testsRun - failed - skipped} passed, {failed} failed, {skipped} skipped")
    sys.exit(failed != 0)
