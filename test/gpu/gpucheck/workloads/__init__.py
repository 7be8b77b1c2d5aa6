"""Every workload but the generated programs, the most telling of each kind first."""

from gpucheck.workloads import (
    candle,
    cases,
    computing,
    copies,
    ggml,
    lightgbm,
    moving,
    pointers,
    probes,
    ranking,
    registers,
)

GROUPS = (probes, cases, lightgbm, ranking, ggml, candle)
GROUPS_OF_OUR_OWN = (pointers, registers, copies, moving, computing)

WORKLOADS = {
    workload.name: workload
    for group in (*GROUPS, *GROUPS_OF_OUR_OWN)
    for workload in group.WORKLOADS
}
