import os

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# An unexpected error in a command fails its test with a traceback, not just with an exit status.
os.environ["CLINREX_DEBUG"] = "1"
