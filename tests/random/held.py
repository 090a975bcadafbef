"""Kernels whose threads load a value, and use it after its place has been overwritten.

In a phase in which one thread writes a place, the others may load it too, but make no use of it.
Compilers bring that about themselves, when they move a load out of a branch.
"""

from barriers import BARRIER, Block, cooperate
from cases import Case
from loops import gathers, strided_loop
from scalars import U32, U64, Scalar
from statements import Scope, convert


class Holders(Block):
    lanes_may_return = False  # each thread fills a cell

    def cells(self, type: Scalar) -> str:
        """Gives a pointer to an element for each thread of the block."""
        case = self.case
        if case.dice.chance(0.3):
            offset = case.reserve(case.threads * type.bits // 8)
            return f"({case.pointer(f'{type.name} *', offset)} + b * {self.size})"
        name = case.symbol("s")
        case.source.append(f"static CHPL_GPU_SHARED {type.name} {name}[{self.size}];")
        return name

    def meanwhile(self, scope: Scope) -> list[str]:
        """Each of these makes the CPU run the threads in another order."""
        self.begin_phase(scope)
        body = scope.inner()
        kinds = [Scope.store, Scope.loop, strided_loop, gathers]
        return self.case.dice.pick(
            lambda: [],
            lambda: [],
            lambda: ["__atomic_thread_fence(__ATOMIC_SEQ_CST);"],
            lambda: self.case.dice.choice(kinds)(body) + body.results(),
        )()

    def hold(self, scope: Scope) -> list[str]:
        case, dice, size = self.case, self.case.dice, self.size
        type, old = dice.pick(U32, U32, U64), case.local("h")
        cells, chosen = self.cells(type), dice.pick(0, 0, dice.randrange(size))
        index = dice.pick(
            "0",
            f"{self.rounds} % {size}",
            f"b % {size}",
            f"chpl_gpu_getThreadIdxY() % {size}",
            f"t / {dice.pick(8, 32)}",
            f"(t + {dice.randint(1, 9)}) % {size}",
        )
        cell, is_chosen = f"{cells}[{index}]", f"t == {chosen}"
        value = dice.pick(cell, cell, f"{cell} * 3 + {self.rounds}", f"{cell} + t")
        lines = [f"{cells}[t] = {scope.small()} * 77 + t;", BARRIER]
        lines += [f"{type.name} {old} = {value};", *self.meanwhile(scope)]
        alone = dice.chance(0.6)
        if alone:
            lines.append(f"if ({is_chosen}) {cell} = {old} + {dice.randint(1, 9)};")
        else:
            writers = dice.pick(is_chosen, "t % 3 == 0", "true")
            lines += [BARRIER, f"if ({writers}) {cells}[t] += t + 1;"]
            lines += self.meanwhile(scope)
        lines += [BARRIER, *(self.phase(scope) if dice.chance(0.2) else [])]
        self.begin_phase(scope)
        name, variable = scope.variables[0]
        added = dice.pick(old, old, f"{cells}[{old} % {size}]", f"({old} - {cell})")
        use = f"{name} = ({variable.word.name}){name} / 2 + {convert(added, type, variable.word)};"
        if dice.chance(0.2):
            use = f"for (int turn = {old} % 3; turn >= 0; turn--) {use}"
        return [*lines, f"if ({is_chosen}) {use}" if alone else use, BARRIER]

    def phases(self, scope: Scope, count: int) -> list[str]:
        if self.case.dice.chance(0.3):
            return super().phases(scope, 1)
        self.begin_phase(scope)
        return self.hold(scope)


def held(case: Case) -> None:
    cooperate(case, Holders)
