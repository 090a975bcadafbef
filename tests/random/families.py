"""Which kernel each number stands for. A new family is a function that fills in a Case."""

from access import guards, loops, strides
from atomics import atomics
from barriers import barriers
from c_values import values
from cases import Case, Dice
from held import held
from ir_values import ir
from lanes import lanes, turns
from rows import rows
from streams import streams
from warps import warps

FAMILIES = [
    strides,
    guards,
    values,
    ir,
    strides,
    barriers,
    values,
    loops,
    guards,
    atomics,
]
FAMILIES += [warps, lanes, turns, rows, held, streams]


def name_of(number: int) -> str:
    return f"{FAMILIES[number % len(FAMILIES)].__name__}_{number}"


def family_of(name: str) -> str:
    return name.split("_")[0]


def generate(seed: str, number: int) -> Case:
    """A kernel depends on nothing else, so it can be made again alone."""
    case = Case(name_of(number), Dice(f"{seed}/{number}"))
    FAMILIES[number % len(FAMILIES)](case)
    return case
