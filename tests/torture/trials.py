"""What each numbered trial runs: a program, the collector's options, and what goes wrong."""
import collections
import random

CALLS = ("mmap mremap munmap madvise ioctl fcntl fstat ftruncate memfd_create getrlimit "
         "sched_getaffinity pthread_create openat pread msync userfaultfd tgkill").split()
HAZARDS = "signals loader unprivileged no-userfaultfd no-msync no-madvise no-ioctl".split()
FEATURES = "forks threads plugins handlers".split()
MODES = "auto serial parallel concurrent concurrent".split()

Trial = collections.namedtuple("Trial", "command variables memory_limit_mib", defaults=[None])


def choose_subset(rng, names, share):
    return [name for name in names if rng.random() < share]


def choose_settings(rng):
    chosen = {"TINE_MODE": rng.choice(MODES)}
    for name, share, values in [
            ("THREADS", 0.7, [1, 2, 2, 3, 8]),
            ("YOUNG_SIZE", 0.7, ["64k", "256k", "1m"]),
            ("TENURING_THRESHOLD", 0.4, [1, 2, 3, 7]),
            ("PAUSE_GOAL", 0.4, ["50us", "300us", "2ms"]),
            ("GROWTH_FACTOR", 0.5, [1.05, 1.2]),
            ("KERNEL_TRACKING", 0.4, ["off", "on"]),
            ("VECTORS", 0.15, ["off"]),
            ("VERIFY", 0.3, ["on"]),
            ("STRESS", 0.25, [3000, 10000])]:
        if rng.random() < share:
            chosen["TINE_" + name] = rng.choice(values)
    if rng.random() < 0.3:
        chosen["TORTURE_MANY_TYPES"] = chosen["MODEL_MANY_TYPES"] = 1
    chosen["TORTURE_HAZARDS"] = ",".join(choose_subset(rng, HAZARDS, 0.2))
    return chosen


def make_stress_command(rng, size, features=None, live_kib=None, threads=None):
    threads = threads or rng.choice([1, 2, 3, 4, 12])
    live_kib = live_kib or rng.choice([100, 2000, 8000]) * size
    return ["tests/torture/stress_" + rng.choice(["typed", "libgc"]), rng.randrange(1 << 30),
            threads, max(4, int(240 * size / threads)), int(live_kib),
            *(choose_subset(rng, FEATURES, 0.5) if features is None else features)]


def plan_plain_stress(rng, size, _):
    variables = choose_settings(rng)
    if rng.random() < 0.1:
        variables["TINE_GENERATIONAL"] = "off"
    return Trial(make_stress_command(rng, size), variables)


def plan_fork_stress(rng, size, _):
    features = ["forks", *choose_subset(rng, FEATURES[1:], 0.5)]
    return Trial(make_stress_command(rng, size, features, live_kib=500, threads=4),
                 choose_settings(rng))


def plan_raw_fork_stress(rng, size, _):
    """Such a fork is safe only without other threads, but the collector has its own."""
    variables = {**choose_settings(rng), "TINE_MODE": "concurrent", "TINE_THREADS": 2,
                 "TINE_STRESS": 2000, "TINE_VERIFY": "off", "TORTURE_HAZARDS": ""}
    command = make_stress_command(rng, size / 4, ["forks", "raw"], live_kib=16000, threads=1)
    return Trial(command, variables)


def plan_model(rng, size, _):
    variables = choose_settings(rng)
    if size < 1 or rng.random() < 0.7:
        variables.update(MODEL_SEED=rng.randrange(1 << 20), MODEL_ROUNDS=int(24 * size))
        case = rng.choice(["model_with_interior_pointers", "model_with_tagged_pointers"])
        return Trial(["tests/libgc/libgc_tests", "--case", case], variables)
    variables.update(MODEL_SEED=rng.randrange(1 << 20), TINE_YOUNG_SIZE="512k")
    # The tracked case asserts that tracking is on, so it skips itself under a seccomp filter.
    is_untracked = ("no-" in variables["TORTURE_HAZARDS"]
                    or variables.get("TINE_KERNEL_TRACKING") == "off")
    case = "serial_model_untracked" if is_untracked else "serial_model"
    return Trial(["tests/core/core_tests", "--case", case], variables)


def plan_failing_call(rng, size, turn):
    call = CALLS[turn % len(CALLS)]
    # A pause waits until its signals get through.
    suffix = rng.choice(["", "%"] if call == "tgkill" else ["", "+", "%"])
    number = rng.randint(2, 12) if suffix == "%" else int(2 ** rng.uniform(0, 7))
    if call == "mmap" and suffix:
        suffix, number = "+", number + 25
    variables = {**choose_settings(rng), "TORTURE_FAULT": f"{call}:{number}{suffix}"}
    return Trial(make_stress_command(rng, size / 2), variables)


def plan_each_failing_call(rng, size, turn):
    """The first call fails, then the second, and so on through start-up and early collections."""
    variables = {**choose_settings(rng), "TORTURE_FAULT": f"any:{turn % 300 + 1}"}
    return Trial(make_stress_command(rng, size / 8, live_kib=500), variables)


def make_exhaustion_command(rng, size):
    features = ["exhaustion", *choose_subset(rng, ["forks", "threads"], 0.5)]
    return make_stress_command(rng, size / 4, features, live_kib=500, threads=rng.randint(1, 3))


def remove_slow_checks(variables):
    return {name: value for name, value in variables.items()
            if name not in ("TINE_VERIFY", "TINE_STRESS", "TINE_YOUNG_SIZE", "TINE_GROWTH_FACTOR")}


def plan_heap_limit(rng, size, _):
    variables = {**choose_settings(rng), "TINE_MAX_HEAP": f"{rng.randint(3, 3 + int(9 * size))}m"}
    return Trial(make_exhaustion_command(rng, size), remove_slow_checks(variables))


def plan_address_space_limit(rng, size, _):
    variables = {**choose_settings(rng), "MALLOC_ARENA_MAX": 1,
                 "TORTURE_ADDRESS_SPACE_MIB": rng.randint(12, 16 + int(32 * size))}
    return Trial(make_exhaustion_command(rng, size), remove_slow_checks(variables))


def plan_cgroup_limit(rng, size, _):
    """The live data fits, and the initial heap does not."""
    variables = {**remove_slow_checks(choose_settings(rng)), "TINE_INITIAL_HEAP": "1g"}
    return Trial(make_stress_command(rng, size, ["threads"], live_kib=8000 * size), variables,
                 int(32 + 56 * size))


KINDS = [plan_plain_stress, plan_fork_stress, plan_failing_call, plan_each_failing_call, plan_model,
         plan_heap_limit, plan_plain_stress, plan_failing_call, plan_each_failing_call,
         plan_address_space_limit, plan_each_failing_call, plan_cgroup_limit, plan_raw_fork_stress]


def limit_verifier_cost(trial):
    """The checker reads the whole heap at each collection, so it gets fewer of them."""
    if trial.variables.get("TINE_VERIFY") == "on" and "TINE_YOUNG_SIZE" in trial.variables:
        trial.variables["TINE_YOUNG_SIZE"] = "1m"
    return trial


def plan(number, size):
    lap, index = divmod(number, len(KINDS))
    kind = KINDS[index]
    turn = lap * KINDS.count(kind) + KINDS[:index].count(kind)
    trial = kind(random.Random(number), size, turn)
    return kind.__name__.removeprefix("plan_"), limit_verifier_cost(trial)
