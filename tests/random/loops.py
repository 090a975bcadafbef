"""Statements that several families share. They need `i`, the thread's number in the grid."""

from arrays import global_array, plain
from atomics import contended
from cases import indented
from scalars import I32, I64, U32, U64
from statements import Scope, convert


def strided_loop(scope: Scope) -> list[str]:
    """The threads share out a new array, each taking every so many of its elements."""
    case, dice, body = scope.case, scope.case.dice, scope.inner()
    total = dice.randint(case.threads // 2 + 1, 3 * case.threads + 5)
    array = global_array(
        case, plain(scope.usual), total, dice.pick(1, 1, 1, 2), aliased=0.2
    )
    k, type = case.local("k"), dice.pick(I32, U32, I64, U64)
    array.owner = k
    body.arrays = [*scope.arrays, array, array]
    body.repeated, body.counter, body.nesting = (
        True,
        k,
        min(body.nesting, dice.pick(0, 0, 1)),
    )
    end, step = (
        case.value("int", total),
        dice.pick(str(case.threads), case.value("int", case.threads)),
    )
    name, variable = dice.choice(scope.variables)
    place = array.at(array.views[0], k, 0)
    total_text = (
        f"({variable.word.name}){name} + {convert(place, scope.usual, variable.word)}"
    )
    lines = [
        f"{name} = " + (f"({total_text}) / 2;" if variable.real else f"{total_text};")
    ]
    lines += [f"{place} = {body.expression(scope.usual)};"] * dice.chance(0.6)
    lines += contended(body) if dice.chance(0.3) else body.block(dice.pick(0, 1, 1))
    if dice.chance(0.7):
        head = [f"for ({type.name} {k} = i; {k} < {end}; {k} += {step}) {{"]
    else:
        turn, turns = case.local("r"), case.value("int", total // case.threads + 1)
        head = [f"for (int {turn} = 0; {turn} < {turns}; {turn}++) {{"]
        lines[:0] = [
            f"{type.name} {k} = i + {turn} * {step};",
            f"if ({k} >= {end}) continue;",
        ]
    return [*head, *indented(lines), "}"]


def gathers(scope: Scope) -> list[str]:
    """A long run of loads from scattered places, which gains little from vectors."""
    case = scope.case
    table = case.pointer("const uint8_t *", case.reserve(256))
    keys = case.pointer("const uint8_t *", case.reserve(case.threads + 40))
    lines = [scope.declare(U32, scope.small())]
    total = scope.variables[-1][0]
    return lines + [
        f"{total} = {total} * 31 + {table}[{keys}[(int64_t)i + {k}]];"
        for k in range(case.dice.randint(10, 30))
    ]


def maybe_halt(scope: Scope) -> list[str]:
    """At most one thread of a kernel ever halts, so that the code is certain."""
    case, dice = scope.case, scope.case.dice
    if not case.halter:
        number = dice.randrange(case.threads) if dice.chance(0.3) else case.threads
        case.halter = case.value("int", number)
    code = f"{scope.operand(U32)} % 65536"
    test = f"i == {case.halter}" + dice.pick("", f" && {scope.condition()}")
    return [f'if ({test}) CHPL_GPU_HALT_CODE({code}, "%u", {scope.small()});']
