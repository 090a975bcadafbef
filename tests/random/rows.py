"""Kernels whose blocks the CPU may join along x, and others that only look as if it might."""

from access import guarded, own_elements
from cases import Case, indented
from indices import Numbering
from loops import gathers, strided_loop
from scalars import U32, U64
from statements import Scope


def place_in_grid(case: Case) -> str:
    """About half of these depend on more than the thread's place along the grid's x."""
    dice, width = case.dice, case.block[0]
    type = dice.pick("uint32_t", "uint32_t", "uint64_t", "int64_t")
    x, b, w = (
        f"({type})chpl_gpu_get{name}X()"
        for name in ("ThreadIdx", "BlockIdx", "BlockDim")
    )
    n, near = case.value("int", dice.randint(1, 9)), (1 << 32) - dice.randint(1, 999)
    alike = [
        f"{b} * {w} + {x}",
        f"{x} + {n} + {w} * {b}",
        f"{b} * {width} + {x}",
        f"{n} - {x} - {b} * {w}",
        f"({type})(uint32_t)({x} + {near}u + {b} * {w})",
    ]
    unlike = [
        f"{b} * {dice.pick(width + 1, 2 * width, 64)} + {x}",
        f"{b} * {width} + {x} + {b} * {width + 1} + {x}",
        f"{b} * {n} + {x}",
        f"{b} * {w} - {x}",
        f"{b} * {w} + {x} + {dice.pick(x, b)}",
        f"{b} * chpl_gpu_getBlockDimY() + {x}",
        f"chpl_gpu_getBlockIdxY() * {w} + {x}",
        f"{b} * {w} + (uint8_t){x}",
        f"{b} * {w} + (uint32_t)({x} + {near}u)",
        f"({type})(uint32_t)({b} + {(1 << 32) - 2}u) * {w} + {x}",
        f"{b} * {w} + {x} + chpl_gpu_lane_id()",
    ]
    return dice.choice(dice.pick(alike, unlike))


def small_array(scope: Scope) -> list[str]:
    """Loops of a known length fill it and read it."""
    case, body = scope.case, scope.inner()
    name, j, length = case.local("a"), case.local("j"), case.dice.randint(2, 19)
    body.repeated = True
    body.readable.append((j, U32))
    head = f"for (uint32_t {j} = 0; {j} < {length}; {j}++) {{"
    reader = body.inner()  # without what the first loop declares
    fill = [*body.block(1), f"{name}[{j}] = {body.expression(U32)};"]
    start = scope.declare(U32, "1")
    total = scope.variables[-1][0]
    use = f"{total} = {total} * 31 + {name}[{j}] / ({reader.operand(U32)} | 1);"
    lines = [f"uint32_t {name}[{length}];", head, *indented(fill), "}"]
    return [*lines, start, head, *indented([use]), "}"]


def rows(case: Case) -> None:
    dice = case.dice
    width = dice.pick(1, 2, 8, 16, 32, dice.randint(3, 70), dice.randint(70, 400))
    height = dice.pick(1, 1, 2, 5) if width < 70 else 1
    case.block = (width, height, dice.pick(1, 1, 1, 2))
    count = dice.randint(4, max(4, min(80, 6000 // case.threads)))
    case.grid = (count, dice.pick(1, 1, 2), 1)
    numbering = Numbering(case)
    scope = own_elements(case, numbering, 1)
    scope.depth, scope.nesting = 1, 0
    body = scope.assign()
    body += dice.pick(Scope.store, strided_loop, strided_loop, small_array, gathers)(
        scope
    )
    body += [scope.declare(U64, place_in_grid(case)), *scope.results()]
    case.kernel(guarded(numbering, body, dice.pick(0, 1, 1, 2)))
