"""Loads stored plans through a small cache, since reading one takes longer than editing it."""

import tempfile
import threading
from pathlib import Path

import paretoshop
from paretoshop.api.support import plans
from paretoshop.api.support.files import write_atomic
from paretoshop.errors import InputError
from paretoshop.web import shops

_MAX_CACHED_PLANS = 6

type _CacheKey = tuple[Path, int, int | None]  # the path, its modification time and the plan id

_cache: dict[_CacheKey, plans.ScoredPlan] = {}  # the most recently used is last
_cache_lock = threading.Lock()


def _cache_plan(key: _CacheKey, plan: plans.ScoredPlan) -> None:
    with _cache_lock:
        _cache.pop(key, None)
        _cache[key] = plan
        if len(_cache) > _MAX_CACHED_PLANS:
            del _cache[next(iter(_cache))]


def load_plan(shop_directory: Path, path: Path, plan_id: int | None = None) -> plans.ScoredPlan:
    key = (path, path.stat().st_mtime_ns, plan_id)
    plan = _cache.get(key) or plans.read_plan(shops.read_shop(shop_directory), path, plan_id)
    _cache_plan(key, plan)
    return plan


def save_plan(plan: plans.ScoredPlan, path: Path) -> None:
    plans.write_plan(plan, path)
    _cache_plan((path, path.stat().st_mtime_ns, None), plan)


def import_plan(plan: plans.ScoredPlan, file_name: str, content: bytes) -> tuple[plans.ScoredPlan, list[str]]:
    """Return the upload, an edited copy of `plan`, as a valid plan; and the violations that retiming removed."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory) / file_name
        write_atomic(path, content)
        try:
            schedule = paretoshop.read_schedule(path)
        except InputError as error:
            raise InputError(*(message.replace(str(path), file_name) for message in error.problems)) from None
    return plans.import_schedule(plan, schedule)
