"""A conventional implementation of multi-tree genetic programming: DEAP, and a simulator in plain Python."""

import heapq
import itertools
import math
import multiprocessing
import operator
import random
from statistics import median

from deap import base, creator, gp, tools

CROSSOVER_RATE = 0.8
MUTATION_RATE = 0.15
LEAF_CROSSOVER_RATE = 0.1
MAX_DEPTH = 8
TOURNAMENT_SIZE = 7
QUEUE_LIMIT = 100
FAILURE_PENALTY = 1e12
# Event kinds, in the order in which simultaneous events are handled.
ARRIVAL, COMPLETION, RELEASE = range(3)

TERMINALS = ["WIQ", "NIQ", "MWT", "OWT", "PT", "NPT", "rDD", "SLACK", "WKR", "NOR", "TIS", "W", "TRANT"]
PRIMITIVES = gp.PrimitiveSet("rule", len(TERMINALS))
PRIMITIVES.renameArguments(**{f"ARG{index}": name for index, name in enumerate(TERMINALS)})
for function in (operator.add, operator.sub, operator.mul, min, max):
    PRIMITIVES.addPrimitive(function, 2)
PRIMITIVES.addPrimitive(lambda a, b: a / b if b else 1.0, 2, "div")
creator.create("Fitness", base.Fitness, weights=(-1.0, -1.0))
creator.create("Pair", list, fitness=creator.Fitness)


def convert_shop(shop):
    """Return the jobs and the transport times as plain lists and tuples, which Python reads fastest.

    A job is (release, due date, weight, operations). An operation is (durations by machine, the next operation's
    median duration, remaining work).
    """
    routes = shop.routes
    machines = routes.machine.tolist()
    durations = routes.duration.tolist()
    jobs = []
    for job_index, (first, end) in enumerate(itertools.pairwise(routes.first_operation.tolist())):
        operations = [
            {machines[mode]: durations[mode] for mode in routes.get_modes(operation)} for operation in range(first, end)
        ]
        medians = [*(median(operation.values()) for operation in operations), 0.0]
        remaining_work = list(itertools.accumulate(medians[::-1]))[::-1]
        attributes = (float(column[job_index]) for column in (shop.jobs.release, shop.jobs.due, shop.jobs.weight))
        jobs.append((*attributes, list(zip(operations, medians[1:], remaining_work, strict=False))))
    return jobs, shop.plant.transport.tolist()


def simulate_rules(jobs, transport_times, routing, sequencing, warmup):
    """Return Fmax and WTmax."""
    machine_count = entry_index = len(transport_times) - 1
    queues = [[] for _ in range(machine_count)]  # of (job, operation, transport time, arrival time)
    queued_work = [0.0] * machine_count
    ready_times = [0.0] * machine_count
    is_busy = [False] * machine_count
    event_ids = itertools.count()
    max_flow_time = 0.0
    max_weighted_tardiness = 0.0
    events = [(jobs[0][0], RELEASE, 0, 0, 0, entry_index, 0.0)]

    def compute_priority(rule, job, operation, machine, transport_time, waiting_time):
        release, due, weight, operations = jobs[job]
        durations, next_duration, remaining_work = operations[operation]
        remaining_count = len(operations) - 1 - operation
        if operation and not remaining_count:
            transport_time += transport_times[machine][entry_index]
        priority = rule(
            queued_work[machine],
            len(queues[machine]),
            now - ready_times[machine],
            waiting_time,
            durations[machine],
            next_duration,
            due - now,
            due - now - remaining_work,
            remaining_work,
            remaining_count,
            now - release,
            weight,
            transport_time,
        )
        return priority if priority == priority else math.inf  # NaN ranks last

    def compute_sequencing_key(entry):
        job, operation, transport_time, arrival_time = entry
        return compute_priority(sequencing, job, operation, location, transport_time, now - arrival_time), job

    def compute_routing_key(machine):
        return compute_priority(routing, job, operation, machine, transport_times[location][machine], 0.0)

    def get_durations(job, operation):
        return jobs[job][3][operation][0]

    def start_operation(job, operation, machine):
        is_busy[machine] = True
        ready_times[machine] = now + get_durations(job, operation)[machine]
        heapq.heappush(events, (ready_times[machine], COMPLETION, next(event_ids), job, operation, machine, 0.0))

    while events:
        now, kind, _, job, operation, location, transport_time = heapq.heappop(events)
        release, due, weight, operations = jobs[job]
        selected = None
        if kind == ARRIVAL:
            if not is_busy[location]:
                start_operation(job, operation, location)
                continue
            queues[location].append((job, operation, transport_time, now))
            queued_work[location] += get_durations(job, operation)[location]
            if len(queues[location]) > QUEUE_LIMIT:
                return FAILURE_PENALTY, FAILURE_PENALTY
            continue
        if kind == COMPLETION:
            is_busy[location] = False
            operation += 1
            if queue := queues[location]:
                selected = min(queue, key=compute_sequencing_key) if len(queue) > 1 else queue[0]
                queue.remove(selected)
                queued_work[location] = queued_work[location] - get_durations(*selected[:2])[location] if queue else 0.0
        elif job + 1 < len(jobs):
            heapq.heappush(events, (jobs[job + 1][0], RELEASE, 0, job + 1, 0, entry_index, 0.0))
        if operation < len(operations):
            machine = min(get_durations(job, operation), key=compute_routing_key)
            delay = transport_times[location][machine]
            heapq.heappush(events, (now + delay, ARRIVAL, next(event_ids), job, operation, machine, delay))
        elif job >= warmup:
            end = now + transport_times[location][entry_index]
            max_flow_time = max(max_flow_time, end - release)
            max_weighted_tardiness = max(max_weighted_tardiness, weight * (end - due))
        if selected:
            start_operation(*selected[:2], location)
    return max_flow_time, max_weighted_tardiness


def _evaluate_pairs(task):
    instance, warmup, pairs = task
    return [simulate_rules(*instance, *(gp.compile(formula, PRIMITIVES) for formula in pair), warmup) for pair in pairs]


def _create_offspring(*parents):
    first, second = offspring = [creator.Pair(gp.PrimitiveTree(tree) for tree in parent) for parent in parents]
    tree_index = random.randrange(2)
    other_index = 1 - tree_index
    draw = random.random()
    if draw < CROSSOVER_RATE:
        gp.cxOnePointLeafBiased(first[tree_index], second[tree_index], LEAF_CROSSOVER_RATE)
        first[other_index], second[other_index] = second[other_index], first[other_index]
    elif draw < CROSSOVER_RATE + MUTATION_RATE:
        for child in offspring:
            gp.mutUniform(child[tree_index], lambda pset, type_: gp.genGrow(pset, 0, 3), PRIMITIVES)
    return [
        child if child[tree_index].height < MAX_DEPTH else parent
        for child, parent in zip(offspring, parents, strict=True)
    ]


def learn_rules(scenario, population_size, generation_count, worker_count):
    """Use NSGA-II ranking, tournaments and no elitism, with a new instance in each generation."""
    random.seed(1)
    pairs = [
        creator.Pair(gp.PrimitiveTree(gp.genHalfAndHalf(PRIMITIVES, 1, 5)) for _ in range(2))
        for _ in range(population_size)
    ]
    with multiprocessing.Pool(worker_count) as pool:
        for generation in range(generation_count):
            instance = convert_shop(scenario.draw(1, generation, "training"))
            formulas = [tuple(map(str, pair)) for pair in pairs]
            distinct_formulas = list(dict.fromkeys(formulas))
            chunks = [distinct_formulas[index::worker_count] for index in range(worker_count)]
            results = pool.map(_evaluate_pairs, [(instance, scenario.warmup, chunk) for chunk in chunks])
            fitness_by_formulas = dict(zip(itertools.chain(*chunks), itertools.chain(*results), strict=True))
            for pair, pair_formulas in zip(pairs, formulas, strict=True):
                pair.fitness.values = fitness_by_formulas[pair_formulas]
            ranked_pairs = []
            for front in tools.sortNondominated(pairs, population_size):
                tools.emo.assignCrowdingDist(front)
                ranked_pairs += sorted(front, key=lambda pair: -pair.fitness.crowding_dist)
            ranks = range(population_size)
            parents = [ranked_pairs[min(random.choices(ranks, k=TOURNAMENT_SIZE))] for _ in ranks]
            pairs = [
                child for mates in itertools.batched(parents, 2, strict=True) for child in _create_offspring(*mates)
            ]
    return ranked_pairs[0]
