"""Short kernels that stream through arrays, which the CPU leaves to plain loops over threads."""

from arrays import any_element, global_array, plain
from cases import Case, indented
from scalars import DOUBLE, FLOAT, I32, I64, U32, U64, any_scalar
from statements import Scope


def turn(case: Case, owner: str, owners: int) -> list[str]:
    """What a thread does for one element, of arrays that may hold records and may overlap."""
    dice = case.dice
    scope = Scope(case, dice.pick(FLOAT, DOUBLE, U32, any_scalar(dice)), [], [])
    scope.readable.append((owner, U32))
    scope.depth, scope.nesting, scope.regular, scope.may_return = 1, 0, True, False
    for _ in range(dice.pick(1, 2, 3)):
        element = dice.pick(plain(scope.usual), any_element(case, scope.usual, 0.05))
        slots = 1 if len(element.members) > 1 else dice.pick(1, 2, 3, 4)
        scope.arrays.append(global_array(case, element, owners, slots, aliased=0.3))
        scope.arrays[-1].owner = owner
    kinds = [Scope.store, Scope.store, Scope.store_and_reload]
    return [
        line for _ in range(dice.randint(1, 4)) for line in dice.choice(kinds)(scope)
    ]


def streams(case: Case) -> None:
    """A grid-stride loop. Its counter may start below 0, or come near its type's end."""
    dice = case.dice
    if dice.chance(0.2):
        wrapping_stream(case)
        return
    case.block = (dice.pick(32, 64, 256, dice.randint(1, 300)), 1, 1)
    case.grid = (dice.randint(1, 9), 1, 1)
    type, threads = dice.pick(I32, U32, I64, U64), case.threads
    total = dice.pick(
        dice.randint(1, threads), dice.randint(threads, 5 * threads), 2 * threads
    )
    step = dice.pick(threads, threads, threads + dice.randint(1, 40))
    signed = type in (I32, I64)
    top = (1 << type.bits - signed) - 1
    first = dice.pick(
        0, 0, 0, 7, -dice.randint(1, total) * signed, top - max(total + step, threads)
    )
    suffix = "ll" if signed else "ull"
    start = f"({type.name})chpl_gpu_global_id()"
    if first:
        start += f" + {case.value(type.name, f'{first}{suffix}')}"
    grid = "chpl_gpu_getGridDimX() * chpl_gpu_getBlockDimX()"
    steps = [str(step), case.value(type.name, step)]
    steps += [f"({type.name})({grid})", grid] * (step == threads and first >= 0)
    end = case.value(type.name, f"{first + total}{suffix}")
    test = dice.pick(
        f"k < {end}",
        f"k < {end}",
        f"{end} > k",
        f"k <= {end} - 1" if first >= 0 else f"k < {end}",
    )
    place = f"(k - {case.value(type.name, f'{first}{suffix}')})" if first else "k"
    body = turn(case, place, total)
    if dice.chance(0.3):  # a turn uses what the thread's last one left
        sums = case.pointer("uint32_t *", case.reserve(4 * (total + step)))
        body.append(f"{sums}[{place} + {step}] += 3 * {sums}[{place}];")
    before = []
    if dice.chance(0.15):  # and this must not be read again
        seeds = case.pointer("uint32_t *", case.reserve(4 * max(total, threads)))
        before = [f"uint32_t seed = {seeds}[chpl_gpu_global_id()];"]
        body += [f"{seeds}[{place}] += seed;"] * (step == threads)
    if dice.chance(0.2):
        stop = case.value(type.name, f"{first + dice.randrange(total)}{suffix}")
        body += [f"if (k == {stop}) break;", *turn(case, place, total)]
    head = f"for ({type.name} k = {start}; {test}; k += {dice.choice(steps)}) {{"
    case.kernel([*before, head, *indented(body), "}"])


def wrapping_stream(case: Case) -> None:
    """The counter wraps round, or falls, so the turns cannot be worked out from their bound."""
    dice = case.dice
    case.block, case.grid = (dice.pick(16, 32, 64), 1, 1), (dice.pick(1, 2, 4), 1, 1)
    type = dice.pick(I32, U32, I64, U64)
    word, whole = type.word.name, 1 << type.bits
    # A step is some sixteenths of the range, so the low bits stay, and a thread ends within 16 turns.
    lowest = whole // 2 if type in (I32, I64) else 0
    end = lowest + dice.randint(9, 15) * whole // 16
    step = dice.randrange(1, 16, 2) * whole // 16
    first = dice.randrange(16) * whole // 16
    start, bound, stride = (
        case.value(word, f"{n % whole}ull") for n in (first, end, step)
    )
    out = case.pointer("uint8_t *", case.reserve(16 * case.threads))
    begin = f"{word} k = ({word})chpl_gpu_global_id() + {start}"
    test = f"({type.name})k < ({type.name}){bound}"
    update = f"{out}[k << 4] += (uint8_t)(k >> {type.bits - 4}) + 1;"
    case.kernel([f"for ({begin}; {test}; k += {stride})", *indented([update])])
