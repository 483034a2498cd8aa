"""Every run draws the same examples. FUZZ_EXAMPLES=2000 draws more of them."""

import atexit
import os
import shutil
import tempfile

from hypothesis import HealthCheck, configuration, settings

# Or Hypothesis would keep its caches in the checkout.
configuration.set_hypothesis_home_dir(_home := tempfile.mkdtemp(prefix="reticent-hypothesis-"))
atexit.register(shutil.rmtree, _home, ignore_errors=True)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "50")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
